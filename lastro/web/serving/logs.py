"""The service's log: masked, bounded, and on the terminal only for what is Lastro's own."""

import logging
import sys
import time
from logging.handlers import RotatingFileHandler

from lastro.core.masking import mask
from lastro.core.settings import Settings

CHILDREN = "serve"
_FILE_BYTES, _OLD_FILES = 5 * 2**20, 3


class _Masked(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        self.converter = time.gmtime

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))


class Log:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.folder("logs") / "serve.log"
        self._file = RotatingFileHandler(self.path, "a", _FILE_BYTES, _OLD_FILES, "utf-8", errors="replace")
        terminal = logging.StreamHandler(sys.stderr)
        terminal.setLevel(logging.WARNING)
        for handler in (self._file, terminal):
            handler.setFormatter(_Masked())
        for name, handlers in (("lastro", [self._file, terminal]), (CHILDREN, [self._file])):
            logger = logging.getLogger(name)
            logger.handlers, logger.propagate = [*handlers], False
            logger.setLevel(logging.INFO)
        logging.captureWarnings(capture=True)

    def take_in_the_libraries(self) -> None:
        """Their warnings go to the file alone. Call it after importing Prefect, which sets its own."""
        self._file.addFilter(
            lambda record: record.levelno >= logging.WARNING or record.name.startswith(("lastro", CHILDREN))
        )
        for name in ("", "uvicorn", "fastapi"):
            logging.getLogger(name).handlers = [self._file]
