"""The category of an entry, from its words. When two readings are as good, neither is chosen."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from data_contracts.ledger import CATEGORIES, Tipo
from lastro.ledger.language.merchants import merchant_of, rules_found
from lastro.ledger.language.spelling import Speller
from lastro.ledger.language.vocabulary import Group, Piece, Role, forms, pieces, vocabulary
from lastro.ledger.model import Category, Learned

_BOUGHT: tuple[Role, ...] = ("things", "providers", "services", "purposes")
_LONGEST_LINK = 2
_ANY_AMOUNT = (Decimal("0.01"), Decimal(10_000_000))


class Verdict(NamedTuple):
    category: Category | None = None
    rivals: tuple[Category, ...] = ()
    misspelt: bool = False
    learned: bool = False
    merchant: str | None = None
    unknown: bool = False


class Term(NamedTuple):
    """A phrase of the vocabulary, at `words[start:end]`."""

    start: int
    end: int
    categories: tuple[Category, ...]
    is_place: bool


class Clue(NamedTuple):
    """One sense of one piece."""

    piece: Piece
    category: Category
    role: Role

    @property
    def group(self) -> Group:
        return vocabulary().groups[self.category]

    def is_in(self, paths: frozenset[str]) -> bool:
        _, name, subcategory = self.category
        return name in paths or f"{name}/{subcategory}" in paths


def categorise(words: Sequence[str], tipo: Tipo | None, learned: Learned) -> Verdict:
    """`tipo` is what the verbs or the sign show. A transfer fits either: "paguei a fatura"."""
    found = _with_gifts(pieces(words))
    heads = _heads(_clues(found, tipo), tipo)
    merchant = merchant_of(found, heads[0].piece if heads else None)
    for key, category in rules_found(found, merchant, learned):
        if _fits(category, tipo):
            return Verdict(category, learned=True, merchant=key)
    categories = _distinct([head.category for head in heads])
    if tipo == "transferencia" and not categories:
        categories = (Category(tipo, CATEGORIES[tipo][0]),)
    return Verdict(
        category=categories[0] if len(categories) == 1 else None,
        rivals=categories if len(categories) > 1 else (),
        misspelt=len(categories) == 1 and bool(heads) and all(head.piece.misspelt for head in heads),
        merchant=merchant.key,
        unknown=merchant.unknown,
    )


def _with_gifts(found: list[Piece]) -> list[Piece]:
    """Reads the occasion as a gift in "tênis pro meu pai de aniversário"."""
    if not any(piece.kind in ("people", "first_names") and piece.link == "for" for piece in found):
        return found
    gift = vocabulary().root.following["presente"].senses
    return [
        piece._replace(senses=gift) if piece.kind == "occasions" and piece.link == "of" else piece
        for piece in found
    ]


def terms(words: Sequence[str]) -> list[Term]:
    """The phrases that say what was bought or where. General stores and vague things have no categories."""
    return [
        Term(piece.start, piece.end, tuple(dict.fromkeys(_usual_categories(piece))), _is_a_place(piece))
        for piece in pieces(words)
        if piece.senses or piece.kind in ("stores", "unfiled", "vague")
    ]


def named(words: Sequence[str], tipo: Tipo | None) -> Category | None:
    """The category that an answer or a correction chooses: by its name, or else by the vocabulary."""
    known = vocabulary()
    whole = [word for word in words if word not in known.grammar]
    said = [word for word in whole if not _is_filler(word)]
    for spelt in (whole, said, [_name_speller().correct(word) or word for word in said]):
        key = " ".join(spelt)
        if options := known.names.get(key) or known.names.get(key.removesuffix("s")):
            return _chosen(options, words, tipo)
    return categorise(words, tipo, {}).category


def cheaper_sense(words: Sequence[str], amount: Decimal) -> Category | None:
    """The rarer sense of a lone word, if the amount suits it: "água 4" is a bottle, and no bill."""
    found = [piece for piece in pieces(words) if piece.senses]
    senses = [sense.category for sense in found[0].senses if sense.role == "also"] if len(found) == 1 else []
    fitting = (one for one in senses if one.tipo == "despesa" and plausible(one)[0] <= amount)
    return next(fitting, None)


def is_known(word: str) -> bool:
    """Whether the vocabulary has the word, alone or in a phrase, or its plural or diminutive."""
    return any(form in vocabulary().spellable for form in forms(word))


def is_a_term(merchant: str) -> bool:
    """Whether the vocabulary has a category for the whole name."""
    found = pieces(merchant.split())
    return len(found) == 1 and bool(_usual_categories(found[0]))


def plausible(category: Category) -> tuple[Decimal, Decimal]:
    """The least and the most that is paid for it. Beyond them a typing slip is likelier than the truth."""
    groups = (vocabulary().groups.get(one) for one in (category, category._replace(subcategoria=None)))
    return next((group.plausible for group in groups if group and group.plausible), _ANY_AMOUNT)


def _usual_categories(piece: Piece) -> list[Category]:
    return [sense.category for sense in piece.senses if sense.role != "also"]


def _is_a_place(piece: Piece) -> bool:
    return piece.kind == "stores" or any(sense.role == "places" for sense in piece.senses)


def _is_filler(word: str) -> bool:
    phrase = vocabulary().root.following.get(word)
    if phrase is None or phrase.senses:
        return False
    return phrase.kind == "ordinary" or (phrase.kind == "vague" and word not in vocabulary().name_words)


@cache
def _name_speller() -> Speller:
    return Speller(vocabulary().name_words, vocabulary().words)


def _chosen(options: Sequence[Category], words: Sequence[str], tipo: Tipo | None) -> Category | None:
    """Of categories with one name, that of the entry's type, and a category before a subcategory."""
    fitting = [one for one in options if one.tipo == (tipo or "despesa")]
    fitting = fitting or [one for one in options if one.tipo == "despesa"] or list(options)
    whole = [one for one in fitting if one.subcategoria is None] or fitting
    return whole[0] if len(_distinct(whole)) == 1 else categorise(words, tipo, {}).category


def _fits(category: Category, tipo: Tipo | None) -> bool:
    return tipo is None or category.tipo in (tipo, "transferencia")


def _distinct(categories: Sequence[Category]) -> tuple[Category, ...]:
    """One for each `categoria`, with the subcategory that was said first."""
    first: dict[str, Category] = {}
    for category in categories:
        if category.categoria not in first or first[category.categoria].subcategoria is None:
            first[category.categoria] = category
    return tuple(first.values())


def _clues(found: Sequence[Piece], tipo: Tipo | None) -> list[Clue]:
    """The senses that fit the type. A word with several keeps those that its neighbours bear out."""
    every = [Clue(piece, *sense) for piece in found for sense in piece.senses if _fits(sense.category, tipo)]
    if any(piece.kind == "unfiled" for piece in found):
        every = [clue for clue in every if clue.role in _BOUGHT]
    every = [clue for clue in every if clue.role != "hints" or not _describes_the_unknown(clue.piece, found)]
    if tipo == "receita":
        return _as_income(every, found)
    kept: list[Clue] = []
    for piece in found:
        own = [clue for clue in every if clue.piece is piece]
        if len(own) > 1 or (own and own[0].role == "also"):
            around = {
                clue.category.categoria
                for clue in every
                if clue.piece is not piece and clue.role != "also" and clue.category.tipo != "receita"
            }
            usual = [clue for clue in own if clue.role != "also"]
            borne_out = [clue for clue in usual if clue.category.categoria in around] or [
                clue._replace(role="things") for clue in own if clue.category.categoria in around
            ]
            own = borne_out or usual
        kept += own
    return kept


def _describes_the_unknown(hint: Piece, found: Sequence[Piece]) -> bool:
    """Whether it is about a thing that the vocabulary lacks: "um berimbau de madeira"."""
    return hint.link == "of" and any(piece.common_noun and _follows(hint, piece) for piece in found)


def _as_income(clues: Sequence[Clue], found: Sequence[Piece]) -> list[Clue]:
    """Money that came in is a transfer only if it is said to be: "resgate", but not "caiu na poupança".

    Nor is it rent if it came from a relative, or in order to pay the rent.
    """
    is_personal = any(piece.kind == "people" and piece.link != "for" for piece in found)
    return [
        clue._replace(role="hints") if clue.role == "also" else clue
        for clue in clues
        if clue.category.tipo == "receita" or clue.role == "purposes"
        if clue.role != "also" or not (is_personal or clue.piece.link == "for")
    ]


def _heads(clues: Sequence[Clue], tipo: Tipo | None) -> list[Clue]:
    """The clues that the category rests on. If their categories differ, they are rivals."""
    bought = [clue for clue in clues if clue.role in _BOUGHT]
    places = [clue for clue in clues if clue.role == "places"]
    heads = _unsubordinated(bought, places) or _unsubordinated(places, [])
    if not heads:
        return _unsubordinated([clue for clue in clues if clue.role == "owners"] or clues, [])
    if len(clues) == 1:
        return heads
    heads = [_in_context(head, clues) for head in heads]
    if tipo is None and (income := [head for head in heads if head.category.tipo == "receita"]):
        return heads if any(head.piece.listed for head in heads[1:]) else income
    return [head for head in heads if not any(other.is_in(head.group.goes_with) for other in heads)] or heads


def _unsubordinated(clues: Sequence[Clue], places: Sequence[Clue]) -> list[Clue]:
    """The first clue, and those that are said beside it and not about it: "roupa e remédio".

    A place counts beside a thing only when it is not where the thing was bought: "mercado e gasolina".
    It takes the place of a thing that only describes it: "bar do peixe", "hotel com café".
    """
    if not clues or (len(clues) == 1 and not places):
        return list(clues)
    first = clues[0].piece
    heads = [clue for clue in clues if clue.piece is first or clue.piece.listed or not clue.piece.link]
    for place in places:
        piece = place.piece
        is_described = _follows(first, piece) and first.link not in ("", "at") and piece.link != "at"
        is_just_before = piece.end == first.start and not piece.link
        if is_described and not first.listed:
            heads = [place, *(head for head in heads if head.piece is not first)]
        elif piece.listed if piece.start > first.start else first.listed or is_just_before:
            heads.append(place)
    return heads


def _in_context(head: Clue, clues: Sequence[Clue]) -> Clue:
    """The clue that takes the place of `head`: what it is for, whose it is, or where it was consumed."""
    others = [clue for clue in clues if clue.piece is not head.piece and not _are_listed(clue, head)]
    for role in ("purposes", "owners"):
        for clue in others:
            is_company = role == "owners" and clue.piece.link == "with"
            if clue.role == role and not is_company and head.is_in(clue.group.claims):
                return clue
    for clue in others:
        is_venue = clue.role == "places" and clue.piece.link != "for"
        if (is_venue and head.is_in(clue.group.serves)) or _completes(clue, head):
            return clue
    return head


def _follows(piece: Piece, earlier: Piece) -> bool:
    """Whether no more than a preposition and an article stand between them."""
    return 0 <= piece.start - earlier.end <= _LONGEST_LINK


def _are_listed(clue: Clue, head: Clue) -> bool:
    """Whether an "e" sets them side by side, so that neither is about the other: "presente e almoço"."""
    return clue.piece.listed or (head.piece.listed and _follows(head.piece, clue.piece))


def _completes(clue: Clue, head: Clue) -> bool:
    """Whether it says what a service was of: "aluguel do vestido", "matrícula na academia"."""
    if head.role != "services" or clue.category.tipo == "receita" or not _follows(clue.piece, head.piece):
        return False
    is_linked = clue.piece.link in ("of", "") or (clue.piece.link == "at" and clue.role == "places")
    return is_linked and clue.category.categoria != head.category.categoria
