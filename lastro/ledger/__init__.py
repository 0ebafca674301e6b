"""The ledger: a chat message becomes an entry, or a question back."""
