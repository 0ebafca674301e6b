"""Raw rows become events, rejections or skipped rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_contracts.credit import MAX_REFERENCE_LENGTH
from data_contracts.credit_mapping import Mapeamento
from lastro.core.masking import quote
from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.model import CONFIRMED, IGNORE, LIMIT, NO_STAMP
from lastro.credit.parsing import amounts, vocabulary
from lastro.credit.parsing.cells import (
    BadCellError,
    Parsed,
    composed,
    each_distinct,
    flags,
    matches,
    optional,
    plain,
    unguarded,
)
from lastro.credit.parsing.clients import parse_clients
from lastro.credit.parsing.dates import DateColumn, with_hours
from lastro.credit.parsing.layout import HOUR, Layout

_WITHOUT_AMOUNT = ["atraso", "renegociacao"]
_KEPT_AS_TEXT = ("identificador_cliente", "referencia_externa", "descricao", "contrato")
_MAY_BE_ABSENT = ("referencia_externa", "moeda", "contrato", "updated_at", "saldo_corrente")


@dataclass(frozen=True)
class Sorted:
    """A batch in three parts. Rejected and skipped rows have nulls where a field could not be read."""

    events: pa.Table
    rejected: pa.Table
    skipped: pa.Table
    rejected_raw: pa.Table
    doubtful_lines: list[int]


class RowParser:
    """Parses the batches of one file or API read. `whole` gives all of them, to decide a column's form."""

    def __init__(self, mapping: Mapeamento, whole: Callable[[], Iterable[pa.Table]]) -> None:
        self._mapping, self._whole, self._layout = mapping, whole, Layout(mapping)
        self._separator = cache(lambda: amounts.column_separator(self._cells("valor_evento")))
        self._dates = DateColumn(partial(self._cells, "data_evento"), mapping.timezone, mapping.formato_data)
        self._stamps = DateColumn(partial(self._cells, "updated_at"), mapping.timezone, mapping.formato_data)

    def _cells(self, field: str) -> Iterator[pa.Array]:
        return (self._text(batch, field) for batch in self._whole())

    def _text(self, batch: pa.Table, field: str) -> pa.Array:
        cells = self._layout.column(batch, field)
        if field == "data_evento" and HOUR in self._layout.locate(batch.column_names):
            return with_hours(cells, self._layout.column(batch, HOUR))
        cells = composed(cells) if field in _KEPT_AS_TEXT else cells
        return optional(cells) if field in _MAY_BE_ABSENT else cells

    def parse(self, batch: pa.Table) -> Sorted:
        text = partial(self._text, batch)
        client, doubtful = parse_clients(text("identificador_cliente"), self._mapping.tipo_identificador)
        date, timed = self._dates.parse(text("data_evento"))
        kind = _labels(text("tipo_evento"), self._mapping.tipos, vocabulary.TYPES, "tipos")
        status = _labels(
            text("status_evento"), self._mapping.status, vocabulary.STATUSES, "status", CONFIRMED
        )
        written = text("valor_evento")
        amount = self._amounts(written, kind.values)
        beside_amount = amounts.written_currencies(pc.if_else(amount.values.is_valid(), written, ""))
        fields = {
            "client": ("identificador_cliente", client),
            "date": ("data_evento", date),
            "type": ("tipo_evento", kind),
            "amount": ("valor_evento", amount),
            "currency": ("moeda", _currencies(text("moeda"), beside_amount)),
            "status": ("status_evento", status),
            "reference": ("referencia_externa", _references(text("referencia_externa"))),
            "stamp": ("updated_at", self._update_times(text("updated_at"))),
        }
        rows = pa.table(
            {name: parsed.values for name, (_, parsed) in fields.items()}
            | {
                "description": _free_text(text("descricao")),
                "contract": _free_text(unguarded(text("contrato"))),
                "balance": _free_text(text("saldo_corrente")),
                "timed": timed,
                "line": batch[raw.LINE],
            }
        )
        reasons = _reasons(map(self._explained, fields.values()), len(batch))
        skipped = flags(pc.equal(kind.values, IGNORE)) | flags(pc.equal(status.values, IGNORE))
        if raw.PROBLEM in batch.column_names:
            reasons = pc.coalesce(batch[raw.PROBLEM].combine_chunks(), reasons)
        rejected = flags(reasons.is_valid()) & ~skipped
        accepted = ~rejected & ~skipped
        return Sorted(
            events=rows.filter(accepted),
            rejected=rows.append_column("reason", reasons).filter(rejected),
            skipped=rows.filter(skipped),
            rejected_raw=batch.filter(rejected),
            doubtful_lines=np.asarray(batch[raw.LINE])[doubtful & accepted].tolist(),
        )

    def _explained(self, read: tuple[str, Parsed]) -> tuple[str, Parsed]:
        """Where no row has a field, the fault is the mapping's. JSON has no header to show that."""
        field, parsed = read
        if (
            field in vocabulary.REQUIRED
            and parsed.values.null_count == len(parsed.values)
            and field in self._absent
        ):
            hint = "vazio em todos os registros; indique a coluna em campos"
            return field, parsed.refusing(parsed.problems.is_valid(), hint)
        return read

    @cached_property
    def _absent(self) -> list[str]:
        return self._layout.missing({name for batch in self._whole() for name in batch.column_names})

    def _amounts(self, cells: pa.Array, kinds: pa.Array) -> Parsed:
        needless = pc.and_(pc.equal(optional(cells), ""), pc.is_in(kinds, pa.array(_WITHOUT_AMOUNT)))
        cents = amounts.parse_amounts(
            pc.if_else(needless, "0", cells), self._mapping.separador_decimal, self._separator
        )
        negative_limit = pc.and_(pc.equal(kinds, LIMIT), pc.less(cents.values, 0))
        return cents.refusing(negative_limit, "um limite não pode ser negativo")

    def _update_times(self, cells: pa.Array) -> Parsed:
        stamps, _ = self._stamps.parse(cells)
        empty = pc.equal(cells, "")
        return Parsed(pc.if_else(empty, NO_STAMP, stamps.values), pc.if_else(empty, None, stamps.problems))


def _labels(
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


def _currencies(cells: pa.Array, beside_amount: pa.Array) -> Parsed:
    def parse(text: str) -> str:
        code = vocabulary.CURRENCIES.get(fold(text), text.upper()) if text else "BRL"
        if not re.fullmatch("[A-Z]{3}", code):
            raise BadCellError(f"{quote(text)} não é um código de moeda, como BRL")
        return code

    parsed = each_distinct(plain(cells), parse, pa.string())
    differs = pc.not_equal(parsed.values, beside_amount)
    return parsed.refusing(differs, "o valor está escrito em outra moeda; informe moeda")


def _references(cells: pa.Array) -> Parsed:
    text = unguarded(cells)
    parsed = Parsed.of(text)
    for wrong, problem in (
        (
            pc.greater(pc.utf8_length(text), MAX_REFERENCE_LENGTH),
            f"passa de {MAX_REFERENCE_LENGTH} caracteres",
        ),
        (matches(text, r"[\x00-\x1f\x7f]"), "tem caracteres de controle"),
        (matches(text, r"^\d([.,]\d+)?[eE]\+\d+$"), "está em notação científica; salve a coluna como texto"),
    ):
        parsed = parsed.refusing(wrong, problem)
    return parsed


def _free_text(cells: pa.Array) -> pa.Array:
    return pc.replace_substring(plain(cells), "\0", "")  # PostgreSQL cannot store NUL


def _reasons(fields: Iterable[tuple[str, Parsed]], size: int) -> pa.Array:
    """Every problem of each row, as `field: problem; field: problem`, or null."""
    reasons = pa.nulls(size, pa.string())
    for name, parsed in fields:
        if parsed.problems.null_count < size:
            named = pc.binary_join_element_wise(name, parsed.problems, ": ")
            reasons = pc.coalesce(pc.binary_join_element_wise(reasons, named, "; "), reasons, named)
    return reasons
