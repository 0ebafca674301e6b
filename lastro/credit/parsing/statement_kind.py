"""Whether a table is an account's statement or a card's bill, from its columns, its title and its rows."""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from lastro.core.text import fold
from lastro.credit import raw
from lastro.credit.parsing import checks, vocabulary
from lastro.credit.parsing import statement_words as said
from lastro.credit.parsing.cells import PADDING
from lastro.credit.parsing.labels import parse_labels
from lastro.credit.parsing.layout import BALANCE, CREDIT, INDICATOR, TYPE, Layout
from lastro.credit.parsing.movements import AmountColumns
from lastro.credit.parsing.signs import ACCOUNT, CARD, CHARGES, UNCLEAR

_UNSIGNED = "sem sinal"
_MAY_INDICATE = re.compile(r"tipo|natureza|operacao|sinal|inf|indicador|moviment|type")


def indicator_column(sample: pa.Table, titles: Sequence[str], layout: Layout) -> str | None:
    """A column of C and D. Spelled out they may be how a card was used, so then its name must agree."""
    found = layout.locate(sample.column_names)
    if INDICATOR in found or CREDIT in found or layout.states_type:
        return None
    taken = {names[0] for field, names in found.items() if field != TYPE}
    stated = set(map(fold, layout.mapping.tipos)) - {"+", "-"}
    for name in sample.column_names:
        if name.startswith(raw.LITERAL) or name in taken:
            continue
        cells = [text for cell in sample[name].to_pylist() if (text := (cell or "").strip(PADDING))]
        values = Counter(map(fold, cells))
        is_named = _MAY_INDICATE.match(fold(name)) or name.startswith("(coluna")
        known = said.DIRECTIONS.keys() if is_named else {"c", "d", "entrada", "saida"}
        telling = sum(values[word] for word in known if word != "-" or values["+"])
        if values.keys() == {"credito"} and _are_card_purchases(sample, titles, layout):
            continue
        if telling > 0.8 * len(cells) and not stated & values.keys():
            return str(name)
    return None


def _are_card_purchases(sample: pa.Table, titles: Sequence[str], layout: Layout) -> bool:
    texts = _descriptions(sample, layout)
    credits = sum(bool(said.PAYMENT.search(text) or said.UNDOING.search(text)) for text in texts)
    return _shown(sample, titles) == CARD and 2 * credits <= len(texts)


def kind_of(sample: pa.Table, titles: Sequence[str], layout: Layout) -> str | None:
    """None if the rows go by their labels. `titles` has the text of the lines that are no events."""
    found = layout.locate(sample.column_names)
    if layout.states_type:
        return None
    moved = AmountColumns(layout, lambda: [sample]).movements(sample)
    cents = moved.cents.values.to_pylist()
    directed = moved.directed.filter(moved.cents.values.is_valid())
    has_debits = pc.any(pc.and_(moved.directed, pc.less(moved.cents.values, 0))).as_py()
    is_directed = bool(has_debits or pc.all(directed, min_count=1).as_py())
    votes = Counter(map(_vote, _descriptions(sample, layout), cents))
    is_signed = is_directed or any((value or 0) < 0 for value in cents)
    if is_directed or BALANCE in found:
        kind = ACCOUNT
    else:
        kind = _agreed(_shown(sample, titles), votes, [value for value in cents if value], is_signed)
    if TYPE not in found or raw.marks(sample, raw.INDICATOR)[:1].to_pylist() == found[TYPE][:1]:
        return kind
    if kind == ACCOUNT and not is_signed:
        chain = list(checks.entries(lambda: [sample], layout))
        proven = sum(entry.balance is not None for entry in chain) > 1 and not checks.gaps(chain)
        is_signed = proven or votes[ACCOUNT] == len(sample)
    is_the_banks = (
        kind != UNCLEAR and (is_signed or kind == CARD) and _are_foreign(sample, cents, kind, layout)
    )
    return kind if is_the_banks else None


def _descriptions(sample: pa.Table, layout: Layout) -> list[str]:
    found = layout.locate(sample.column_names)
    names = [name for name in sample.column_names if fold(name) in said.DESCRIPTIONS]
    names += [name for field in (TYPE, "descricao") for name in found.get(field, [])]
    rows = sample.select([raw.LINE, *dict.fromkeys(names)]).to_pylist()
    return [" ".join(said.words(row[name] or "") for name in names) for row in rows]


def _vote(description: str, cents: int | None) -> str | None:
    """A payment tells nothing by itself: it is negative on an account, and on a card too."""
    if not cents or said.UNDOING.search(description):
        return None
    is_payment = said.PAYMENT.search(description)
    if said.RECEIVED.search(description):
        return ACCOUNT if cents > 0 else CARD if is_payment else None
    if is_payment:
        return CARD if cents < 0 and "inclusao" in description else None
    if said.CHARGE.search(description):
        return CARD if cents > 0 else ACCOUNT
    if said.SENT.search(description):
        return ACCOUNT if cents < 0 else _UNSIGNED
    return ACCOUNT if cents < 0 and said.TRANSFER.search(description) else None


def _shown(sample: pa.Table, titles: Sequence[str]) -> str | None:
    """The kind that the columns' names or the titles suggest."""
    if any(said.ACCOUNT_HEADING.match(said.words(title)) for title in titles):
        return ACCOUNT
    if any(said.CARD_COLUMN.search(said.words(name)) for name in sample.column_names):
        return CARD
    for kind, pattern in ((CARD, said.CARD), (ACCOUNT, said.ACCOUNT)):
        if any(pattern.search(said.words(title)) for title in titles):
            return kind
    return ACCOUNT if any(said.BALANCE_COLUMN.match(said.words(n)) for n in sample.column_names) else None


def _agreed(shown: str | None, votes: Counter[str | None], cents: Sequence[int], is_signed: bool) -> str:
    """A hint holds unless the rows speak against it. With no hint, the rows must nearly all agree."""
    voted = next(
        (kind for kind, other in ((ACCOUNT, CARD), (CARD, ACCOUNT)) if votes[kind] > 3 * votes[other]), None
    )
    if shown == CARD:
        mostly_charges = 2 * sum(value > 0 for value in cents) >= len(cents)
        return CARD if voted == CARD or (mostly_charges and votes[ACCOUNT] <= votes[CARD]) else UNCLEAR
    if not is_signed and (votes[_UNSIGNED] or not voted or votes[voted] < len(cents)):
        return UNCLEAR
    if shown == ACCOUNT:
        return ACCOUNT if votes[CARD] <= votes[ACCOUNT] else UNCLEAR
    return voted or UNCLEAR


def _are_foreign(sample: pa.Table, cents: Sequence[int | None], kind: str, layout: Layout) -> bool:
    """Whether a type column holds the bank's words, as `Pix enviado`, which then only describe the row."""
    if not layout.has_one_client:
        return False
    types = parse_labels(layout.column(sample, TYPE), layout.mapping.tipos, vocabulary.TYPES, "tipos")
    rows = [(label, value) for label, value in zip(types.values.to_pylist(), cents, strict=True) if value]
    charges = [value for label, value in rows if label in CHARGES.to_pylist()]
    if kind == CARD:
        ours = any(label == "pagamento" and value > 0 for label, value in rows)
        return not ours and any(label is None or value < 0 for label, value in rows)
    if any(value > 0 for value in charges):
        return False
    return bool(charges) or any(label is None for label, _ in rows) or all(value < 0 for _, value in rows)
