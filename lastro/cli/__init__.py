"""The `lastro` command: parse, call, print. Each command imports what it needs, so `--help` stays quick."""
