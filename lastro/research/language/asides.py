"""What askers say of themselves and of their purpose, which asks for nothing."""

import re
from collections.abc import Sequence

from lastro.research.language.clauses import QUALITATIVE, Clause
from lastro.research.language.resources import word_set
from lastro.research.language.terms import EDGE, may_name, term_at, words_of

_INFINITIVE = re.compile(r"[a-z]+[aeio]r")
_DECLINES = re.compile(
    r"nao (?:quero|queria|precis[ao]|necessito|me interessa|estou pedindo)"
    r"|esquec[ae]|nada de|sei |dispenso|deix\w+ .*de lado"
)
_MINE = frozenset({"meu", "minha", "meus", "minhas", "nosso", "nossa", "eu"})
_LEADS = frozenset({"e", "que", "eu", "so", "como", "ja", "pois", "por", "hoje", "amanha", "ontem"})
_CITES = frozenset({"segundo", "conforme", "de acordo com", "considerando"})
_SUBJECTS = frozenset({"o", "a", "os", "as", "um", "uma"})


def _states_a_purpose(words: Sequence[str]) -> bool:
    """As in "Para corrigir um contrato", "para a minha declaração", "para um trabalho"."""
    first, second, third = [*words, "", "", ""][:3]
    if first not in ("para", "pro"):
        return False
    return second in ("um", "uma", "fins") or bool(_INFINITIVE.fullmatch(second) or _MINE & {second, third})


def _speaks_of_the_asker(words: Sequence[str]) -> bool:
    """As in "Estou preparando um resumo", "sou locador", "meu chefe pediu", "preciso pagar um curso"."""
    first, second = [*words, "", ""][:2]
    if first == "nao":
        return second in word_set("words", "first_person")
    if first in ("preciso", "quero", "queria"):
        return second in word_set("words", "errands")
    return first in _MINE or first in word_set("words", "first_person")


def _sets_the_time(clause: Clause, following: Clause) -> bool:
    """As in "Quando o mercado fechou ontem, qual era o preço?", but not "quando abre, e onde fica"."""
    if clause.terms[0].text != "quando" or clause.closer != "," or clause.has("event", "office", "detail"):
        return False
    asks_a_day = term_at(clause.terms, 1).text in ("e", "foi", "sera", "sai", "vai", "paga", "cai", "que")
    return not asks_a_day and following.has("metric", "ask")


def _sets_the_scene(clause: Clause, following: Clause) -> bool:
    """As in "segundo o último balanço" or "o aluguel vence amanhã", before a request for a figure."""
    if clause.opener == "e" or clause.closer not in (",", ".", ":", ";", "!"):
        return False
    if clause.has("opinion") and not clause.says("sem"):
        return False
    asked = following.before(*QUALITATIVE)
    if not asked.has("metric", "figure") and not (asked.says("qual") and any(map(may_name, asked.terms))):
        return False
    first, second = [*clause.terms, EDGE][:2]
    if first.text in _SUBJECTS:
        return second.sense in ("word", "thing") and not clause.has("asset")
    return first.text in word_set("words", "circumstance")


def _cites_a_source(clause: Clause) -> bool:
    """As in "quanto tem em caixa, segundo o último balanço"."""
    cites = clause.terms[0].text in _CITES or clause.says("base")
    return cites and clause.has("event") and not clause.has("opinion", "asset")


def _is_an_aside(clause: Clause, following: Clause) -> bool:
    words = words_of(clause.terms)
    start = next((at for at, word in enumerate(words) if word not in _LEADS), 0)
    if _DECLINES.match(" ".join(words[start:])) and not clause.says("se", "qual", "quanto", "por que"):
        return clause.closer != "?"
    if _sets_the_time(clause, following) or _cites_a_source(clause):
        return True
    if clause.closer == "?" or word_set("words", "requests").intersection(words):
        return False
    if clause.has("figure", "move") or (
        any(map(may_name, clause.terms)) and clause.before(*QUALITATIVE).has("metric", "shift")
    ):
        return False
    told = words[start:]
    if told[0] == "tenho" and clause.says("sobre"):  # "tenho uma pergunta sobre os riscos"
        return False
    if words[0] in word_set("words", "courtesy") or _sets_the_scene(clause, following):
        return True
    return not clause.has("why") and (_states_a_purpose(told) or _speaks_of_the_asker(told))


def _cut_purpose(clause: Clause) -> list[Clause]:
    """The request and the purpose that follows it: "o dólar de hoje para fechar um contrato"."""
    for at, term in enumerate(clause.terms):
        if not at or term.text not in ("para", "pro", "por que", "pois", "que"):
            continue
        request, rest = clause.terms[:at], clause.terms[at:]
        words = words_of(rest[1:5])
        if term.text in ("para", "pro"):
            told = bool(_MINE.intersection(words[:2]) or word_set("words", "errands").intersection(words[:1]))
        else:
            told = words[:1] == ["eu"] or (_speaks_of_the_asker(words) and words[0] not in _MINE)
        if told and any(map(may_name, request)) and not any(map(may_name, rest)):
            return [Clause(clause.opener, request), Clause(",", rest, closer=clause.closer, aside=True)]
    return [clause]


def dates_the_figures(aside: Clause, asked: Sequence[Clause]) -> bool:
    """In "comprei ontem, quanto está?" the day is the asker's; with "quanto rendeu?" it is the figure's."""
    return not _speaks_of_the_asker(words_of(aside.terms)) or any(
        clause.has("variacao", "move") for clause in asked
    )


def _asks(clause: Clause) -> bool:
    return clause.has("metric", "ask", "judge", "fact", *QUALITATIVE) or any(map(may_name, clause.terms))


def set_aside(clauses: Sequence[Clause]) -> list[Clause]:
    """The clauses, with the asides marked, as long as another clause asks for something."""
    parts = [part for clause in clauses for part in _cut_purpose(clause)]
    following = [*parts[1:], Clause()]
    marks = [part.aside or _is_an_aside(part, after) for part, after in zip(parts, following, strict=False)]
    asked = any(_asks(part) for part, mark in zip(parts, marks, strict=True) if not mark)
    for part, mark in zip(parts, marks, strict=True):
        part.aside = mark and asked
    return parts
