"""The `lastro` command: parse, call, print. Each command imports what it needs, so `--help` stays quick."""

import gc

gc.set_threshold(50_000)  # at the default, collecting takes a quarter of the time of the imports
