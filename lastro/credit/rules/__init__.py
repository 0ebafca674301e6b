"""What events mean: identity, versions, holds, effects and relevance. No I/O."""
