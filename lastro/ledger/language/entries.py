"""Groups clauses into entries, and shares among them what was said once."""

from dataclasses import dataclass, field
from itertools import pairwise

from lastro.ledger.language.amounts import is_adjunct
from lastro.ledger.language.clauses import Clause
from lastro.ledger.language.cues import ACTING, EARNING, SPENDING, TRANSACTING
from lastro.ledger.language.tokens import Token

_UNPRICED_DEEDS = ("passei", "peguei", "devolvi", "devolvemos", "caiu", "entrou", "perdi")


@dataclass(slots=True, eq=False)
class Entry:
    """One entry's clauses. The other fields are what it takes from its neighbours."""

    clauses: list[Clause]
    subject: list[Token] = field(default_factory=list)
    verb: Token | None = None
    dates: list[Token] = field(default_factory=list)
    payments: list[Token] = field(default_factory=list)

    @property
    def tokens(self) -> list[Token]:
        first, *rest = self.clauses
        return first.tokens + [token for clause in rest for token in (*clause.lead, *clause.tokens)]

    @property
    def joint(self) -> str:
        return self.clauses[0].joint

    @property
    def amounts(self) -> list[Token]:
        return [amount for clause in self.clauses for amount in clause.amounts]

    @property
    def has_content(self) -> bool:
        return any(clause.has_content for clause in self.clauses)

    def has(self, *tags: str) -> bool:
        return any(clause.has(*tags) for clause in self.clauses)


def group(clauses: list[Clause]) -> list[Entry]:
    """The entries of the clauses that were not refused."""
    entries: list[Entry] = []
    real = [clause for clause in clauses if not clause.refusal]
    for index, clause in enumerate(real):
        if entries and not _opens_an_entry(entries[-1], clause, real[index + 1 :]):
            entries[-1].clauses.append(clause)
        else:
            entries.append(Entry([clause]))
    if len(entries) > 1:
        entries = _without_summaries(entries)
    for entry in entries:
        entry.dates += [token for token in entry.tokens if token.role == "date"]
        entry.payments = [token for token in entry.tokens if token.role == "payment"]
        position = clauses.index(entry.clauses[0])
        if position and clauses[position - 1].refusal and entry.joint not in (".", "\n") and not entry.dates:
            opening = clauses[position - 1].tokens[0]
            entry.dates += [opening] if opening.when and opening.when.day else []
        if not entry.has_content and position and _may_lend_its_subject(clauses[position - 1]):
            entry.subject = [token for token in clauses[position - 1].tokens if token.has("thing")]
    if len(entries) > 1:
        _share_words(entries)
        _share_dates(entries)
        _share_payments(entries)
    return entries


def _may_lend_its_subject(clause: Clause) -> bool:
    """As in "minha mãe pediu um remédio, paguei 58"."""
    is_a_wish = clause.refusal == "terceiro" and any(token.word == "pediu" for token in clause.tokens)
    return is_a_wish or clause.refusal in ("conversa", "hipotese", "plano")


def _without_summaries(entries: list[Entry]) -> list[Entry]:
    """Counts nothing twice in "60 de mercado e 40 de uber, total 100" or "mercado 200, sendo 50 de carne"."""
    head, *parts = entries
    amounts = [amount for entry in entries for amount in entry.amounts]
    if not head.amounts or any(amount.has("per_part", "per_unit", "foreign") for amount in amounts):
        return entries
    half = sum(amount.value for amount in amounts) / 2
    is_broken_down = parts[0].clauses[0].has("breakdown")
    if amounts[-1].has("is_total") and amounts[-1].value == half and len(entries[-1].amounts) > 1:
        _forget(entries[-1], amounts[-1])
    elif len(parts) > 1 and amounts[0].value == half and (is_broken_down or not head.has_content):
        _forget(head, amounts[0])
        parts[0].clauses[:0] = [] if head.has_content else head.clauses
        parts[0].dates = [token for token in head.tokens if token.role == "date"] if head.has_content else []
        return parts
    elif is_broken_down:
        for part in parts[1:]:
            part.clauses[0].is_unsure = True
        return [head, *parts[1:]]
    return entries


def _forget(entry: Entry, amount: Token) -> None:
    amount.role = "dropped"
    for clause in entry.clauses:
        clause.amounts = [other for other in clause.amounts if other is not amount]


def _opens_an_entry(entry: Entry, clause: Clause, later: list[Clause]) -> bool:
    if not entry.amounts:
        return _leaves_it_unpriced(entry, clause)
    if clause.amounts:
        return _is_another_price(entry, clause)
    following = next((other for other in later if other.amounts or other.joint == "\n"), None)
    is_priced_later = following is not None and bool(following.amounts)
    if clause.has_content and clause.has(*TRANSACTING):
        is_a_detail = clause.joint == "," or not entry.has("thing")
        if clause.has("thing") and not (is_a_detail and not is_priced_later):
            return True
    if following is None or not is_priced_later or all(map(is_adjunct, following.amounts)):
        return clause.joint == "\n" and clause.has("thing") and entry.has_content
    if not clause.has_content:
        has_a_date = any(token.when for token in clause.tokens)
        is_dated = any(token.when for token in entry.tokens)
        return has_a_date and (clause.joint in ("\n", ".", "e") or (is_dated and following.joint != "\n"))
    if clause.joint == "\n":
        return clause.has("thing") or not following.has_content
    if following.joint in ("\n", ".") or not clause.has("thing"):
        return not following.has_content and following.joint != "\n" and clause.has(*ACTING)
    if not following.has_content:
        return not following.has("per_part", "per_unit")
    return not (
        following.starts_with_amount or following.has(*TRANSACTING) or entry.clauses[-1].starts_with_amount
    )


def _leaves_it_unpriced(entry: Entry, clause: Clause) -> bool:
    """Whether "paguei a luz e comprei pão por 8" has an entry with no amount before this clause."""
    if not (entry.has("thing") and clause.has("thing")):
        return False
    if clause.joint == "\n":
        return entry.clauses[-1].tokens[-1].word != ":"
    paid = any(token.has(*TRANSACTING) and token.word not in _UNPRICED_DEEDS for token in entry.tokens)
    return paid and clause.has(*TRANSACTING) and clause.joint == "e" and not _is_a_late_total(clause)


def _is_a_late_total(clause: Clause) -> bool:
    return any(amount.has("is_total") for amount in clause.amounts)


def _is_another_price(entry: Entry, clause: Clause) -> bool:
    amounts = clause.amounts
    if all(map(is_adjunct, amounts)):
        return all(amount.has("is_total") for amount in amounts) and clause.has("thing")
    if all(amount.has("is_surcharge") for amount in amounts) and clause.joint == "+":
        return False
    if clause.has("breakdown") and clause.has_content:
        return True
    if all(is_adjunct(amount) and not amount.has("is_extra", "is_total") for amount in entry.amounts):
        return entry.has("thing") and clause.has("thing")
    if clause.has_content:
        return clause.has("thing") or not all(amount.has("per_part", "per_unit") for amount in amounts)
    is_dated = any(token.when for token in clause.tokens) and any(token.when for token in entry.tokens)
    turns = (clause.has(*EARNING) and not entry.has(*EARNING)) or (
        clause.has(*SPENDING) and entry.has(*EARNING)
    )
    is_a_deed_of_its_own = clause.has("saved") or (
        clause.has(*TRANSACTING) and clause.joint in ("e", "\n", ".")
    )
    is_a_restatement = clause.has("per_part", "in_parts") or not entry.has(*TRANSACTING)
    return is_dated or turns or clause.has("again") or (is_a_deed_of_its_own and not is_a_restatement)


def _share_words(entries: list[Entry]) -> None:
    """Shares the subject of "uber 20 na ida e 25 na volta", and the verb of "vendi X por 5 e Y por 9"."""
    for earlier, later in pairwise(entries):
        if not later.has_content and not later.has(*TRANSACTING):
            later.subject = earlier.subject or [
                t for t in earlier.tokens if t.has("thing") and not t.has("again")
            ]
        if not later.has(*TRANSACTING, "expense", "income") and later.joint != ".":
            verbs = (token for token in reversed(earlier.tokens) if token.has(*TRANSACTING, "income"))
            later.verb = next(verbs, earlier.verb)


def _days(entry: Entry) -> list[Token]:
    return [token for token in entry.dates if token.when and not token.when.month]


def _precedes_the_price(entry: Entry, token: Token) -> bool:
    return not entry.amounts or token.start < entry.amounts[0].start


def _is_for_all(entry: Entry, token: Token) -> bool:
    """Whether it is in "tudo no débito", or in a closing clause of its own."""
    clause = next(clause for clause in entry.clauses if token in clause.tokens)
    says_all = clause.has("all") or any(other.word in ("dois", "duas") for other in clause.tokens)
    return says_all or (not clause.amounts and not clause.has_content and clause is entry.clauses[-1])


def _share_dates(entries: list[Entry]) -> None:
    *others, last = entries
    closing = [token for token in _days(last) if not _precedes_the_price(last, token)]
    if closing and not any(map(_days, others)):
        is_one_statement = all(entry.joint != "\n" for entry in entries[1:]) and not last.has(*TRANSACTING)
        if _is_for_all(last, closing[0]) or (is_one_statement and last.joint in ("e", "+")):
            for entry in others:
                entry.dates += closing
            return
    carried: list[Token] = []
    is_a_heading = False
    for entry in entries:
        if days := _days(entry):
            carried, is_a_heading = days, _precedes_the_price(entry, days[0])
        elif is_a_heading or entry.joint in ("e", "+"):
            entry.dates += carried


def _share_payments(entries: list[Entry]) -> None:
    first, last = entries[0], entries[-1]
    stated = [entry for entry in entries if entry.payments]
    if len(stated) != 1:
        return
    entry, method = stated[0], stated[0].payments[0]
    has_one_verb = first.has(*TRANSACTING) and not any(other.has(*TRANSACTING) for other in entries[1:])
    is_a_heading = entry is first and _precedes_the_price(first, method) and not method.has("boleto")
    is_a_closing = entry is last and (_is_for_all(last, method) or (has_one_verb and last.joint == "e"))
    if is_a_heading or is_a_closing:
        for other in entries:
            if other.has(*EARNING) == entry.has(*EARNING) or other.verb or entry.verb:
                other.payments = entry.payments
