"""Which terms of a text name an asset: "a Vale" does, "vale a pena" and "a visão da XP" do not."""

from collections.abc import Iterable, Sequence

from data_contracts.research_plan import Ativo
from lastro.research.language.catalogue import LISTED, issuer
from lastro.research.language.resources import table, word_set
from lastro.research.language.terms import FEMININE, MASCULINE, OF, Term, scan, term_at

_ARTICLES = FEMININE | MASCULINE
_JOINS = frozenset({"e", "ou", ",", "x", "vs", "versus", "com"})
_ABOUT = frozenset({"sobre", "para", "pro", "pros", "pras", "quanto ao", "em relacao"})


def _is_company_word(term: Term) -> bool:
    """Whether a company has one of these: a price, shares, results, a head office."""
    return term.group == "metric" or term.sense in ("holding", "event", "office", "person")


def _beside_market_words(terms: Sequence[Term], at: int) -> bool:
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    if before.text in OF:
        owned = term_at(terms, at - 2)
        if terms[at].text == "b3":
            return _is_company_word(owned) and owned.text not in word_set("market", "of_the_exchange")
        return _is_company_word(owned) and after.text not in OF
    if before.text in _ARTICLES - {"na", "no"} and terms[at].text != "b3":
        return after.group == "move" or (before.text == "a" and after.sense == "dividendos")
    return before.sense == "preco" and before.text.startswith(("cotac", "preco")) and after.text not in OF


def _stands_as_a_name(terms: Sequence[Term], at: int) -> bool:
    """Whether an ordinary word with no article is used as a name: "dividendos vale", "vale cai 2%"."""
    term, before, after = terms[at], term_at(terms, at - 1), term_at(terms, at + 1)
    if before.asset and term.tokens[0].gap != "/":
        return (term.text != "vale" and before.asset.tipo in LISTED) or after.text in ("e", "ou")
    if term.sense == "greeting":
        return before.group == "metric" or after.group == "move"
    if before.text in MASCULINE or (before.text in ("um", "quanto", "nao", "que") and after.group != "move"):
        return False
    if (
        after.group in ("move", "metric", "news")
        or after.sense in ("event", "figure")
        or after.text in _SHARES
    ):
        return before.sense != "holding" or before.text == "acoes"
    if (
        before.text in ("de", *_ABOUT)
        or before.sense in ("compare", "news", "event")
        or before.group == "metric"
    ):
        return after.text not in OF and after.text not in _ARTICLES
    if (before.text in _JOINS and term_at(terms, at - 2).asset) or before.asset:
        return (
            after.sense in ("stop", "time", "fresh")
            or after.text in _JOINS
            or after.text in ("no", "na", "em")
        )
    if after.text in _JOINS and any(_is_plain_name(term_at(terms, at + step)) for step in (2, 3)):
        return after.text != "," or _is_plain_name(term_at(terms, at + 2))
    alone = before.sense == "stop" and (after.text in ("hoje", "ontem", "agora", "esta") or len(terms) == 1)
    if before.text == "acao":
        return term_at(terms, at - 2).text not in ("a", "uma", "cada", "essa", "esta")
    return alone or before.text in ("acoes", "comprar", "vender", "envolvendo")


_SHARES = frozenset({"shares", "stock", "sa", "on", "pn"})


def _is_plain_name(term: Term) -> bool:
    return any(alias.mark in ("", "=") for alias in term.aliases)


def _names_an_asset(terms: Sequence[Term], at: int, mark: str, english: bool) -> bool:
    if mark in ("", "="):
        return True
    if mark == "#":
        return False
    if _beside_market_words(terms, at):
        return True
    if english:
        return term_at(terms, at + 1).text in (*_SHARES - {"on"}, "s") and terms[at].text == "vale"
    if mark == "!":
        return False
    articles = FEMININE if mark == "?" else MASCULINE
    before = term_at(terms, at - 1)
    return bool(before.tokens and before.tokens[-1].word in articles) or _stands_as_a_name(terms, at)


def _is_author(terms: Sequence[Term], at: int, found: Ativo) -> bool:
    """Whether a broker or a bank is named for its opinion, not as the subject."""
    broker = found.codigo in table("market")["brokers"]
    if not broker and found.codigo not in table("market")["banks"]:
        return False
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    head = term_at(terms, at - 2) if before.text in OF | _ARTICLES else before
    if head.sense in ("word", "time") and term_at(terms, at - 3).group == "opinion":
        head = term_at(terms, at - 3)  # "o relatório novo da XP"
    if head.text in ("segundo", "conforme", "de acordo com"):
        return True
    if head.text in ("e", "ou") and term_at(terms, at - 3).sense == "author":
        return True
    if after.text in ("e", "ou") and term_at(terms, at + 2).text in ("a", "o"):
        after = term_at(terms, at + 4)
    elif after.text in ("esta", "estao", "anda", "tem", "ainda"):
        after = term_at(terms, at + 2)
    if after.text in word_set("market", "verbs_of_opinion") and (broker or after.sense == "view"):
        return True
    if head.text not in word_set("market", "nouns_of_opinion") or before.text not in OF | {head.text}:
        return head.group == "opinion" and before.text in OF and after.text in _ABOUT and head.text[-1] != "m"
    return broker or after.text in _ABOUT or head.text == "analistas"


def read(text: str) -> list[Term]:
    """The terms of a text, with the assets that they name."""
    terms = scan(text)
    english = len({term.text for term in terms} & word_set("words", "english")) > 1
    for at, term in enumerate(terms):
        for found, mark in term.aliases:
            if not _names_an_asset(terms, at, mark, english):
                continue
            if mark != "=" and _is_author(terms, at, found):
                term.group, term.sense = "plain", "author"
            else:
                term.group, term.sense, term.asset = "asset", "code" if mark == "=" else "name", found
            break
    return terms


def assets_of(terms: Iterable[Term], given: Sequence[Ativo] = ()) -> list[Ativo]:
    """The given assets, then those of the terms. A name gives way to a code of the same company."""
    named = [(term.asset, term.sense == "code") for term in terms if term.asset]
    codes = [*given, *(found for found, is_code in named if is_code)]
    by_issuer = {issuer(found): found for found in reversed(codes)}
    meant = (found if is_code else by_issuer.get(issuer(found), found) for found, is_code in named)
    return list({found.codigo: found for found in (*given, *meant)}.values())


def find_assets(text: str) -> list[Ativo]:
    """Every asset in a text, in order, without repeats."""
    return assets_of(read(text))
