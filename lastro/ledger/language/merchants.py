"""Who was paid: the key under which a user's correction is remembered, and found again."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lastro.ledger.language.vocabulary import Piece, vocabulary
from lastro.ledger.model import Category, Learned

_LONGEST_NAME = 4
_VERB_OR_ADVERB = re.compile(r".{3,}(ei|ou|amos|aram|ndo|mente)$|.*[0-9]")


class Merchant(NamedTuple):
    pieces: Sequence[Piece]
    unknown: bool = False

    @property
    def key(self) -> str | None:
        return _key(self.pieces) or None


def _key(pieces: Sequence[Piece]) -> str:
    """A phrase may begin with a preposition, as "da oi" does, which is no part of the name."""
    words = (word for piece in pieces for word in piece.key.split())
    return " ".join(word for word in words if word not in vocabulary().grammar)


def _has_role(piece: Piece, *roles: str) -> bool:
    return any(sense.role in roles for sense in piece.senses)


def _may_be_a_name(piece: Piece) -> bool:
    if piece.is_strange:
        return not _VERB_OR_ADVERB.match(piece.key)
    return not piece.senses and piece.kind in ("first_names", "titles")


def _name_from(pieces: Sequence[Piece], at: int) -> Sequence[Piece]:
    """The piece at `at` and the names that go on from it: "padaria do seu zé"."""
    end = at + 1
    while end < min(len(pieces), at + _LONGEST_NAME):
        piece = pieces[end]
        if piece.listed or piece.link not in ("", "of") or not _may_be_a_name(piece):
            break
        end += 1
    return pieces[at:end]


def _candidates(pieces: Sequence[Piece], thing: Piece | None) -> Iterator[tuple[int, Merchant]]:
    """Each possible merchant with its rank, the lowest being the likeliest."""
    for at, piece in enumerate(pieces):
        after_the_thing = thing is not None and piece.start > thing.start
        is_destination = after_the_thing and piece.link == "for"
        if _has_role(piece, "providers") and piece is thing:
            yield 0, Merchant([piece])
        elif (_has_role(piece, "places") or piece.kind == "stores") and not is_destination:
            yield 1, Merchant(_name_from(pieces, at))
        elif _may_be_a_name(piece):
            name = _name_from(pieces, at)
            is_bare = len(name) == 1 and not piece.is_strange
            if is_bare and piece.kind == "titles":
                continue
            if piece.common_noun:
                yield 5, Merchant(name)
            elif piece.link == "at":
                yield 2, Merchant(name, unknown=True)
            elif thing is None or (piece.kind == "titles" and not is_destination):
                yield 3, Merchant(name, unknown=not is_bare)
        elif piece.kind == "people":
            yield 6, Merchant([piece])
    if thing is not None:
        yield 4, Merchant([thing])


def merchant_of(pieces: Sequence[Piece], thing: Piece | None) -> Merchant:
    """The place or payee, or else `thing`, the piece that the category rests on."""
    return min(_candidates(pieces, thing), key=lambda ranked: ranked[0], default=(0, Merchant([])))[1]


def rules_found(pieces: Sequence[Piece], merchant: Merchant, learned: Learned) -> list[tuple[str, Category]]:
    """The user's rules that the entry names, the longest first.

    A key counts as whole phrases, so "mercado" is not in "mercado livre", and only as who was paid, so
    "zeca" is not in "uber pro zeca".
    """
    found = []
    for start, first in enumerate(pieces if learned else ()):
        is_payee = _may_be_a_name(first) and first.link != "for" and (first.is_strange or not first.link)
        for end in range(start + 1, min(len(pieces), start + _LONGEST_NAME) + 1):
            run = pieces[start:end]
            if (key := _key(run)) in learned and (is_payee or any(one in merchant.pieces for one in run)):
                found.append((key, learned[key]))
    return sorted(found, key=lambda rule: -len(rule[0]))
