"""Takes from the slow imports the work that a short-lived process has no use for."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

_loading_suites = threading.Lock()


@contextmanager
def quickly() -> Iterator[None]:
    """Import Prefect inside the block."""
    with _uncollected():
        with _absent("trio", "httpx._main"):  # support for another event loop, and httpx's own command
            import_module("httpcore")
            import_module("httpx")
        yield


def load_suites() -> None:
    """Imports Great Expectations, less the third of it that only a comparison of distributions uses."""
    with _loading_suites:
        if "data_contracts.suites" not in sys.modules:
            with _uncollected(), _deferred("scipy", "stats"):
                import_module("data_contracts.suites")


@contextmanager
def _uncollected() -> Iterator[None]:
    """What is alive at the block's end is left out of later garbage collections."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)


@contextmanager
def _deferred(package: str, part: str) -> Iterator[None]:
    """Inside the block, `from package import part` gives something that imports it when first used."""
    names, stand_in = vars(import_module(package)), _Deferred(f"{package}.{part}")
    names.setdefault(part, stand_in)
    try:
        yield
    finally:
        if names[part] is stand_in:
            del names[part]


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
