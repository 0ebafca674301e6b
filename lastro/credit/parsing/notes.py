"""What a file says besides its rows. It travels in the metadata of a last, empty table."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from lastro.credit.parsing.statement_words import Role

_KEY = b"lastro.notes"


class Stated(NamedTuple):
    """A figure in cents, or a count."""

    line: int
    role: Role
    figure: int = 0


@dataclass
class Notes:
    warnings: list[str] = field(default_factory=list)
    stated: list[Stated] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.warnings or self.stated)

    def as_table(self, like: pa.Schema) -> pa.Table:
        return like.with_metadata({_KEY: json.dumps([self.warnings, self.stated])}).empty_table()

    def gather(self, table: pa.Table) -> None:
        if packed := (table.schema.metadata or {}).get(_KEY):
            warnings, stated = json.loads(packed)
            self.warnings += warnings
            self.stated += [Stated(line, Role(role), figure) for line, role, figure in stated]
