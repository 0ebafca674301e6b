"""Text in chunks of whole lines, within the limit on a line's length."""

from collections.abc import Iterator
from typing import TextIO

from lastro.core.errors import UnreadableError
from lastro.credit.raw import MAX_LINE_CHARACTERS


def too_long(line: int) -> UnreadableError:
    return UnreadableError(f"linha {line}: passa do limite de {MAX_LINE_CHARACTERS} caracteres")


class Lines:
    """`number` is the number of the next line to be read."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.number = 1

    def line(self) -> str:
        text = self._file.readline(MAX_LINE_CHARACTERS + 1)
        if len(text) > MAX_LINE_CHARACTERS and not text.endswith("\n"):
            raise too_long(self.number)
        self.number += bool(text)
        return text

    def chunks(self, size: int) -> Iterator[tuple[int, str]]:
        """About `size` characters at a time, each with the number of its first line."""
        while text := self._file.read(size):
            if not text.endswith("\n"):
                text += self._file.readline(MAX_LINE_CHARACTERS + 1)
            first, start = self.number, 0
            while len(text) - start > MAX_LINE_CHARACTERS:
                end = text.rfind("\n", start, start + MAX_LINE_CHARACTERS + 1)
                if end < 0:
                    raise too_long(first + text.count("\n", 0, start))
                start = end + 1
            self.number += text.count("\n")
            yield first, text
