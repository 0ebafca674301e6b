"""Lastro: a back office in which every cent is counted once."""
