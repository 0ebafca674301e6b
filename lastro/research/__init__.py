"""Market research: a Portuguese question in, sourced data out."""
