"""Reads chat messages in Brazilian Portuguese."""

from lastro.ledger.language.reader import read

__all__ = ["read"]
