"""The kinds of information that each clause asks for.

A cue governs what comes after it: in "riscos para os dividendos" the dividends are a passing mention,
and in "os dividendos estão em risco?" they are asked for.
"""

from collections.abc import Sequence
from itertools import pairwise

from data_contracts.research_plan import TipoInformacao
from lastro.research.language.catalogue import LISTED
from lastro.research.language.claims import moves_a_price
from lastro.research.language.clauses import QUALITATIVE, Clause
from lastro.research.language.terms import EDGE, OF, Term, may_name

_CUES = (*QUALITATIVE, "metric", "ask", "move", "judge", "fact")
_COMPARATIVES = ("mais barata", "mais barato", "mais cara", "mais caro", "mais descontada", "mais descontado")
_TITLES = frozenset(
    {"nome", "chama", "ex", "vice", "novo", "nova", "antigo", "principal", "mandato", "idade", "salario"}
)
_REQUESTS = ("qual", "que", "preciso", "necessito", "quero", "queria", "gostaria", "me", "saber", "informe")
_LEVELS = ("a", "r", "aos", "nos", "de", "para", "bateu")
_CHECKS = ("confirma", "confere", "procede", "verdade", "e verdade", "certo", "serio", "mesmo")
_FACTS = ("date", "define", "office")
_PRESENT = (
    "atual",
    "atuais",
    "hoje",
    "agora",
    "preco atual",
    "valor atual",
    "desse",
    "esse",
    "nesse",
    "neste",
)


def _is_a_figure_itself(term: Term) -> bool:
    """To name a rate, an index, a currency or a coin is to name a number, which a company is not."""
    return term.asset.tipo not in LISTED if term.asset else may_name(term)


def _is_strange(term: Term) -> bool:
    return term.sense == "word" and not may_name(term)


def _tells_of_a_person(clause: Clause) -> bool:
    """Whether more is said of a person than their title: "o CEO da Americanas foi preso?"."""
    return clause.has("person") and any(
        _is_strange(term) and before.text not in OF and before.sense != "person"
        for before, term in pairwise([EDGE, *clause.terms])
        if term.text not in _TITLES
    )


def _asks_how(clause: Clause) -> bool:
    """Whether the clause asks how a company does something: "como a Petrobras define o preço"."""
    opening = clause.terms[:4]
    if len(opening) < 4 or opening[0].text != "como" or not clause.has("metric"):
        return False
    return bool(opening[2].asset) and _is_strange(opening[3])


def _is_qualitative(clause: Clause) -> bool:
    if clause.before(*_FACTS).has("why", "opinion", "news", "impact", "risk"):
        return True
    if clause.has("why", "forecast", "impact"):
        return True
    if clause.has("define") and not clause.has("date"):
        return clause.has("view", "best", "risk", "news") or (
            clause.has("topic", "event") and clause.has("asset")
        )
    if clause.has("office"):
        return clause.has("view", "news") or (clause.has("risk") and not clause.has("person"))
    if clause.has("date"):
        return clause.has("view", "best", "risk")
    if clause.has("judge"):
        return not (clause.has("metric") and clause.says(*_COMPARATIVES))
    if clause.has("future") and not clause.before("future").has("ask"):
        return clause.has("metric", "sector", "topic") or any(map(may_name, clause.terms))
    if _asks_how(clause):
        return True
    if clause.has("best"):
        return not clause.has("metric")
    if clause.before("topic", "event").has("metric", "ask"):
        return False
    return clause.has("topic", "event") or _tells_of_a_person(clause)


def _dates_a_quote(clause: Clause) -> bool:
    """Whether the day that is asked for is read from the prices: "quando fechou acima de 90"."""
    crossed = clause.has("number") and clause.says("acima", "abaixo", "bateu", "passou", "atingiu", "chegou")
    return (
        clause.has("date")
        and (crossed or clause.has("maxima", "minima", "move"))
        and not clause.has("office")
    )


def _is_factual(clause: Clause, qualitative: bool) -> bool:
    if qualitative:
        return (
            clause.before(*QUALITATIVE).has("office") and clause.has("person") and clause.has("why", "news")
        )
    if _dates_a_quote(clause):
        return not any(map(may_name, clause.terms))
    return clause.has(*_FACTS) or (clause.has("person") and not clause.has("metric"))


def _states_a_move(clause: Clause) -> bool:
    if any(term.sense == "percent" and term.text[0] in "+-" for term in clause.terms):
        return not clause.has("impact", "forecast")
    if clause.has("percent") and clause.has("move", "shift", "variacao"):
        return not clause.before("move", "shift", "variacao").has("impact", "forecast", "topic")
    if clause.has("impact", "forecast") or clause.before("move", "shift").has("context", "date", "authority"):
        return False
    if clause.has("why"):
        return clause.has("move", "shift") and not clause.has("date") and not clause.says("perdeu", "ganhou")
    return clause.before("opinion").has("move")


def _gives_a_size(clause: Clause) -> bool:
    """Whether the clause has a percentage, or an asset and its level, that may be checked."""
    head = clause.before("percent", "number")
    if head.has("impact", "forecast", "topic", "future", "thing") or not moves_a_price(clause):
        return False
    if clause.has("percent"):
        return not head.says("tem", "detem", "possui", "controla")
    return (
        clause.has("number") and head.has("asset") and head.terms[-1].text in _LEVELS and not head.has(*_CUES)
    )


def _is_past(clause: Clause) -> bool:
    """Whether an asset did something of that size, whatever the verb: "WEGE3 andou 6%"."""
    if not clause.has("percent") or clause.has("context", "opinion", "fact"):
        return False
    return any(
        term.asset and _is_strange(verb) and verb.text.endswith(("ou", "eu", "iu", "ram", "ndo"))
        for term, verb in pairwise(clause.terms)
    )


def _wonders(clause: Clause) -> bool:
    """Whether a clause with no cue asks an open question, which after a move is about its cause."""
    open_words = ("que", "como", "onde", "quem", "qual", "quais", "alguem", "algum", "alguma", "algo")
    if clause.says(*_CHECKS) or clause.has("compare") or any(map(may_name, clause.terms)):
        return False
    guesses = clause.terms[0].text in ("foi", "sera", "seria", "teve") and clause.has(
        "word", "thing", "authority"
    )
    return guesses or clause.says(*open_words)


def _is_numeric(clause: Clause) -> bool:
    head = clause.before(*QUALITATIVE, *_FACTS)
    if head.has("figure") or _states_a_move(clause) or (_dates_a_quote(clause) and not clause.kinds):
        return True
    if _asks_how(clause):
        return False
    if clause.has("impact", "forecast", "define") or (clause.has("future") and clause.kinds):
        return False
    if "factual" in clause.kinds:
        return head.has("metric") and not clause.has("date")
    if head.has("metric") or (clause.has("ask") and not clause.kinds):
        return True
    if clause.has("judge") and not clause.has("why", "context"):
        return clause.has("metric") or head.has("price") or any(map(_is_a_figure_itself, head.terms))
    if clause.has("view") and clause.has("metric") and not clause.has("why", "context"):
        at = clause.first("metric") or 0
        return Clause(terms=clause.terms[max(0, at - 1) : at + 3]).says(*_PRESENT)
    return not clause.kinds and clause.has("shift") and not clause.has("authority", "word")


def _by_cues(clause: Clause, has_subject: bool) -> None:
    qualitative = _is_qualitative(clause)
    if qualitative:
        clause.kinds.add("qualitativa")
    if _is_factual(clause, qualitative):
        clause.kinds.add("factual")
    if not _is_numeric(clause):
        return
    # "O preço do petróleo" is the figure of something with no code.
    if clause.has("thing") and not any(map(may_name, clause.before("thing").terms)):
        if clause.terms[0].text in ("meu", "minha", "tenho") and not clause.has("ask"):
            return
        if not qualitative and clause.has("metric", "ask"):
            clause.kinds.add("factual")
        if not qualitative and any(map(_is_a_figure_itself, clause.terms)) and clause.has("asset"):
            clause.kinds.add("numerica")
    elif has_subject:
        clause.kinds.add("numerica")
    elif not qualitative and (clause.has("metric") or (clause.has("figure") and clause.has("holding"))):
        # Anything has a price ("o preço da energia"), but only an asset has a P/L.
        priced = clause.has("word", "sector") and not clause.has("holding") and moves_a_price(clause)
        clause.kinds.add("factual" if priced else "numerica")


def _is_bare(clause: Clause) -> bool:
    """Whether the clause only names assets: "qual a selic hoje"."""
    others = Clause(terms=[term for term in clause.terms if not may_name(term)])
    return len(others.terms) < len(clause.terms) and not others.has("word", "thing", "sector", *_CUES)


def _asks_by_naming(clause: Clause, previous: Clause, following: Clause) -> bool:
    """Whether a clause that only names an asset, beside others, asks for its figure."""
    if clause.terms[0].text in ("qual", "como") or clause.has("percent"):
        return not following.has("impact", "forecast") or following.opener == "e"
    if "qualitativa" in previous.kinds and clause.opener == "e" and may_name(previous.terms[-1]):
        return clause.says(*_PRESENT)
    if following.has("impact", "forecast") and following.opener != "e":
        return False
    follows_a_fact = previous.kinds == {"factual"} and not may_name(previous.terms[-1])
    joined = following.opener == "e" and following.terms[0].sense not in ("view", "best", "risk")
    leads = not previous.terms and bool(following.kinds) and (joined or following.kinds == {"factual"})
    return clause.has("time", "fresh") or (
        any(map(_is_a_figure_itself, clause.terms)) and (leads or follows_a_fact)
    )


def _by_question_word(clause: Clause) -> TipoInformacao | None:
    """The kind of a clause with no cue that comes after another: "... e o que anima o mercado"."""
    opening = " ".join(term.text for term in clause.terms[:2])
    if clause.has("word") and opening.startswith(
        ("o que", "como ", "se ", "sera que", "da para", "tem algum", "ainda ", "isso ")
    ):
        return "qualitativa"
    if clause.has("detail") and clause.opener in ("e", "+", "?") and not clause.has("compare"):
        return "factual"
    return None


def _is_a_postscript(clause: Clause) -> bool:
    """Whether a later sentence is of plain words and no question: "Responda de forma objetiva."."""
    plain = all(term.group == "plain" and not may_name(term) for term in clause.terms)
    return plain and clause.opener in (".", "?", "!") and clause.closer != "?"


def _default(clauses: Sequence[Clause], has_subject: bool) -> TipoInformacao:
    """The kind of a question that has no cue. The more words we do not know, the less likely a figure."""
    clauses = [clause for clause in clauses if not _is_a_postscript(clause)] or clauses
    whole = Clause(terms=[term for clause in clauses for term in clause.terms])
    named = (at for at, clause in enumerate(clauses) if any(map(may_name, clause.terms)))
    preamble = next(named, 0)
    asking = clauses if clauses[preamble].opener == "e" else clauses[preamble:]
    strange = sum(_is_strange(term) for clause in asking for term in clause.terms)
    if whole.has("detail") or (whole.has("thing") and not whole.has("asset", "move", "shift")):
        return "factual"
    if has_subject and not strange and not whole.has("sector", "group", "thing", "authority"):
        return "numerica"
    if whole.has("code") or any(term.asset and _is_a_figure_itself(term) for term in whole.terms):
        wanted = whole.has("time", "fresh", "number", "percent") or whole.says(*_REQUESTS)
        return "numerica" if wanted or (strange == 1 and not whole.says("e", "como")) else "qualitativa"
    if whole.has("asset"):
        return "factual" if whole.says("qual") and strange == 1 else "qualitativa"
    if whole.has("move", "shift") or whole.says("mercado", "economia"):
        return "qualitativa"
    about_markets = has_subject or whole.has("sector", "group", "holding", "authority")
    return "qualitativa" if about_markets and not whole.says("qual", "quais") else "factual"


def classify(clauses: Sequence[Clause], has_subject: bool) -> None:
    """Sets the kinds of each clause. At least one clause gets a kind."""
    explained = any(clause.has("why", "news") and not clause.aside for clause in clauses)
    for clause in clauses:
        if not clause.aside:
            _by_cues(clause, has_subject)
        if has_subject and _gives_a_size(clause) and (explained or _is_past(clause)):
            clause.kinds.add("numerica")
    clauses = [clause for clause in clauses if clause.kinds or not clause.aside]
    padded = [Clause(), *clauses, Clause()]
    for previous, clause, following in zip(padded, clauses, padded[2:], strict=False):
        if clause.kinds:
            continue
        if "numerica" in previous.kinds and previous.has("move", "percent") and _wonders(clause):
            clause.kinds.add("qualitativa")
        elif explained and has_subject and clause.has("shift") and any(map(may_name, clause.terms)):
            clause.kinds.add("numerica")
        elif _is_bare(clause):
            clause.kinds.update(["numerica"] if _asks_by_naming(clause, previous, following) else [])
        elif previous.kinds and (kind := _by_question_word(clause)):
            clause.kinds.add(kind)
    if not any(clause.kinds for clause in clauses):
        kind = _default(clauses, has_subject)
        for clause in clauses:
            clause.kinds.add(kind)


def attach(clauses: Sequence[Clause]) -> None:
    """A clause that asks for nothing belongs with the one before it, or else with the first that asks.

    A move whose cause is asked for is part of that search.
    """
    kinds = next((clause.kinds for clause in clauses if clause.kinds), set())
    explained = any("qualitativa" in clause.kinds and clause.has("why", "news") for clause in clauses)
    for clause in clauses:
        kinds = clause.kinds = clause.kinds or set(kinds)
    for clause in clauses:
        if explained and clause.has("move", "shift", "percent"):
            clause.kinds.add("qualitativa")
