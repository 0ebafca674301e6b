"""Run first by each Python process that the tests start.

A quarter of the time that Prefect takes to import and to exit goes to looking for garbage among its classes.
"""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
