"""A source's labels for types and statuses, as ours."""

import re
from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa

from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.credit.parsing.cells import BadCellError, Parsed, each_distinct, plain


def parse_labels(
    cells: pa.Array, stated: Mapping[str, str], usual: dict[str, str], key: str, default: str | None = None
) -> Parsed:
    known: dict[str, str | None] = dict(usual)
    meanings = defaultdict(set)
    for label, meaning in stated.items():
        meanings[_label_key(label)].add(meaning)
    for folded, meant in meanings.items():  # `C+` and `C-` must be written exactly
        known[folded] = meant.pop() if len(meant) == 1 else None

    def parse(label: str) -> str:
        if ours := stated.get(label) or known.get(_label_key(label)) or (None if label else default):
            return ours
        raise BadCellError(f"rótulo desconhecido {quote(label)}; mapeie-o em {key}" if label else "vazio")

    return each_distinct(plain(cells), parse, pa.string())


def _label_key(label: str) -> str:
    """A spreadsheet writes the code `01` as `1`, and a data frame as `1.0`."""
    code = re.fullmatch(r"0*([0-9]{1,20})(\.0)?", label)
    return code[1] if code else fold(label)
