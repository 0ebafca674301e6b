"""Takes from Prefect's import the work that a short-lived process has no use for."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def quickly() -> Iterator[None]:
    """Import Prefect inside the block. What is alive at its end is left out of later garbage collections."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with _absent("trio", "httpx._main"):  # support for another event loop, and httpx's own command
            import_module("httpcore")
            import_module("httpx")
        yield
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()


@contextmanager
def _absent(*names: str) -> Iterator[None]:
    """An optional import of these fails inside the block, and works again after it."""
    hidden = [name for name in names if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
