"""CNAB 240 and 400 returns of bank slips. A settlement is a payment, and any other occurrence is skipped."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa

from lastro.core.errors import UnreadableError
from lastro.core.masking import quote
from lastro.credit import raw
from lastro.credit.model import IGNORE
from lastro.credit.parsing.layout import CLIENT, Layout
from lastro.credit.parsing.notes import Notes
from lastro.credit.reading.cnab_layouts import LAYOUTS, Fields, Span
from lastro.credit.reading.cnab_records import TRAILER, Record, records, remittance, width_of
from lastro.credit.reading.cnab_trailers import SEQUENCE, Counts
from lastro.credit.reading.headers import NAME_THE_CLIENT

_MOST_WARNINGS = 10


def looks_like_cnab(head: str) -> bool:
    return width_of(head) is not None


def read_cnab(file: TextIO, layout: Layout, batch_rows: int, notes: Notes) -> Iterator[pa.Table]:
    width = width_of(file.read(4096)) or 400
    file.seek(0)
    rows = _rows(records(file, width), width, layout, notes)
    has_client = layout.has_one_client or layout.mapping.clientes or CLIENT in layout.named
    has_rows = False
    while batch := list(islice(rows, batch_rows)):
        has_client, has_rows = has_client or any(cells.get("cpf_cnpj") for _, cells in batch), True
        yield raw.table([cells for _, cells in batch], [line for line, _ in batch])
    if has_rows and not has_client:
        raise UnreadableError(
            "o retorno CNAB não traz o CPF ou CNPJ dos pagadores; indique em clientes o arquivo que liga "
            f"nosso_numero ou seu_numero a cada cliente, ou, se há um só, {NAME_THE_CLIENT}"
        )
    del notes.warnings[_MOST_WARNINGS:]


def _rows(
    found: Iterator[Record], width: int, layout: Layout, notes: Notes
) -> Iterator[tuple[int, dict[str, str]]]:
    for header in found:
        one = _Return(header, width, layout)
        for title in (one.titles_240 if width == 240 else one.titles_400)(one.counted(header, found)):
            yield title.line, one.row(title)
        notes.warnings += one.warnings()


class _Return:
    """From one header to its trailer."""

    def __init__(self, header: Record, width: int, layout: Layout) -> None:
        self._bank = header.at((1, 3) if width == 240 else (77, 79))
        if not (self._bank.isascii() and self._bank.isdigit()):
            raise UnreadableError(
                f"linha {header.line}: o header não traz o código do banco; está corrompido"
            )
        self._width, self._stated = width, layout.mapping.tipos
        self._fields = LAYOUTS[width].get(self._bank, LAYOUTS[width][""])
        self._counts = Counts(self._fields, width)
        self._maps_amount = "valor_evento" in layout.named
        self._mismatches: list[str] = []
        self._doubtful: list[Record] = []
        self._partial = 0
        self._equal: Counter[str] = Counter()

    def counted(self, header: Record, rest: Iterator[Record]) -> Iterator[Record]:
        for record in chain([header], rest):
            self._mismatches += self._counts.mismatches(record)
            if record.kind == TRAILER:
                return
            yield record

    def titles_400(self, found: Iterator[Record]) -> Iterator[Record]:
        """Other kinds of record add a message, a split or a Pix code to a title."""
        for record in found:
            if record.kind == "1" and self._bank == "001":  # its older layout, for agreements of six digits
                self._fields = replace(self._fields, our_number=(63, 73), spellings=((63, 74),))
            if record.kind == "1" or (record.kind == "7" and self._bank == "001"):
                yield record

    def titles_240(self, found: Iterator[Record]) -> Iterator[Record]:
        """Each segment T joined to its U, or either of them alone."""
        waiting = None
        for record in found:
            segment = record.text[13] if record.kind == "3" else ""
            if segment in ("P", "Q"):
                raise remittance()
            if segment not in ("", "T", "U", "Y", "W") or record.kind not in "0135":
                raise UnreadableError(
                    f"linha {record.line}: o registro {quote(record.kind + segment)} não é de um retorno de "
                    "cobrança; de CNAB 240 só se leem os segmentos T e U"
                )
            if waiting and segment == "U" and _is_next(waiting, record):
                yield waiting._replace(text=waiting.text + record.text)
            else:
                yield from filter(None, (waiting, record if segment == "U" else None))
            waiting = record if segment == "T" else None
        if waiting:
            yield waiting

    def row(self, title: Record) -> dict[str, str]:
        fields = self._fields
        code = title.at(fields.occurrence)
        kind = self._stated.get(code) or ("pagamento" if code in fields.settlements.split() else IGNORE)
        self._counts.add_title(title, settled=code in fields.settlements.split())
        if problem := self._problem(title, code, kind):
            return raw.broken(title.text.rstrip(), problem)
        day = _day(title.at(fields.date)) or _day(title.at(fields.credit_date))
        ours, yours = title.at(fields.our_number).strip(), title.at(fields.your_number).strip()
        paid, gross = title.number(fields.paid), _gross(title, fields)
        cells = {
            "cpf_cnpj": _payer(title.at(fields.payer)) if fields.payer else "",
            "data": day,
            "tipo": "" if kind == IGNORE else kind,
            "valor": _money(paid)
            if paid
            else title.at(fields.paid).strip("0 ") and f"[{title.at(fields.paid)}]",
            "descricao": f"Boleto {ours.lstrip('0') or yours}, ocorrência {code}",
            "nosso_numero": ours,
            "seu_numero": yours,
            "ocorrencia": code,
            "banco": self._bank,
            "data_vencimento": _day(title.at(fields.due_date)),
            "data_credito": _day(title.at(fields.credit_date)),
            "valor_bruto": _money(gross),
            "valor_titulo": _money(title.number(fields.face_value)),
            "valor_juros": _money(title.number(fields.interest)),
            "valor_tarifa": _money(title.number(fields.fee)),
            raw.SPELLINGS: " ".join(title.at(span).replace(" ", "") for span in fields.spellings),
        }
        if kind == IGNORE:
            self._doubtful += [title] * (code in fields.doubtful.split() and code not in self._stated)
            return cells | {raw.SKIP: code}
        self._partial += gross != paid
        number = re.sub(r"[\W_]", "", ours).lstrip("0") or re.sub(r"[\W_]", "", yours)
        reference = f"{self._bank}/{number}/{day}/{paid}" + ("" if kind == "pagamento" else f"/{code}")
        self._equal[reference] += 1
        return cells | {"referencia": reference + (f"#{nth}" if (nth := self._equal[reference]) > 1 else "")}

    def _problem(self, title: Record, code: str, kind: str) -> str | None:
        if not re.fullmatch("[0-9A-Z]{2}", code):
            return "o registro está cortado ou deslocado: não tem código de ocorrência"
        if self._width == 240:
            is_alone = len(title.text) == 240 and kind != IGNORE
            return "a liquidação não tem os seus dois segmentos, T e U" if is_alone else None
        if title.length < SEQUENCE[1] and re.search(r" 0[0-9]{5}$", title.text.rstrip()):
            return f"o registro tem {title.length} posições, e não 400: os campos estão deslocados"
        return None

    def warnings(self) -> Iterator[str]:
        yield from self._mismatches
        if self._width == 400 and self._bank not in LAYOUTS[400]:
            yield (
                f"o banco {self._bank} foi lido pelo leiaute comum do CNAB 400, em que as ocorrências "
                f"{self._fields.settlements} são liquidações; confira-as, e corrija-as em tipos"
            )
        if self._doubtful:
            first = self._doubtful[0]
            yield (
                f"{len(self._doubtful)} ocorrência(s) de estorno ou de cheque não foram lançadas, a partir "
                f"da linha {first.line} (código {first.at(self._fields.occurrence)}); "
                "para lançá-las, use tipos"
            )
        if self._partial and not self._maps_amount:
            yield (
                f"em {self._partial} liquidação(ões) o valor informado pelo banco não inclui a tarifa ou os "
                "encargos pagos; para lançar tudo o que o cliente pagou, use campos "
                '{"valor_evento": "valor_bruto"}'
            )


def _is_next(first: Record, second: Record) -> bool:
    """Where lines were lost between them, a U is another title's."""
    numbers = first.number((9, 13)), second.number((9, 13))
    return numbers[0] is None or numbers[1] in (numbers[0], numbers[0] + 1)


def _gross(title: Record, fields: Fields) -> int | None:
    """All that the payer paid."""

    def total(*spans: Span) -> int:
        return sum(title.number(span) or 0 for span in spans)

    if not (paid := title.number(fields.paid)):
        return paid
    owed = total(fields.face_value, fields.interest) - total(*fields.reductions)
    return paid + total(*fields.beside_paid) + (total(fields.fee) if fields.nets_fee and paid != owed else 0)


def _money(cents: int | None) -> str:
    return "" if cents is None else f"{raw.LITERAL}{cents // 100}.{cents % 100:02}"


def _day(text: str) -> str:
    """DDMMAA or DDMMAAAA as ISO. An impossible date is left for the row's parser to reject."""
    if not text.strip("0 "):
        return ""
    century = "" if len(text) == 8 else "19" if text[4:] >= "69" else "20"
    return f"{century}{text[4:]}-{text[2:4]}-{text[:2]}"


def _payer(text: str) -> str:
    """After a digit that says CPF or CNPJ. Many banks leave it as zeros."""
    return text[-11 if text[0] == "1" else -14 :].strip() if text[1:].strip("0 ") else ""
