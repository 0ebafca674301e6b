"""Which terms of a text name an asset: "a Vale" does, "vale a pena" and "a visão da XP" do not."""

from collections.abc import Iterable, Sequence

from data_contracts.research_plan import Ativo
from lastro.research.language.catalogue import issuer
from lastro.research.language.resources import table, word_set
from lastro.research.language.terms import FEMININE, MASCULINE, OF, Term, scan, term_at

_ARTICLES = FEMININE | MASCULINE
_JOINS = frozenset({"e", "ou", ",", "x", "vs", "versus", "com"})
_ABOUT = frozenset({"sobre", "para", "pro", "pros", "pras", "quanto ao", "em relacao"})
_ENDINGS = ("stop", "time", "fresh", "greeting")
_PORTUGUESE = frozenset({"de", "da", "do", "o", "e", "em", "na", "que", "qual", "com", "para", "por"})
_SHARES = frozenset({"shares", "stock", "sa"})
_SIGNED = frozenset({"analistas", "economistas", "estrategistas", "research", "carteira recomendada"})
_BELONGINGS = frozenset({"holding", "event", "office", "person", "news", "view", "risk"})


def _belongs_to_a_company(term: Term) -> bool:
    """Whether a company has one of these: a price, shares, results, a head office."""
    return term.group == "metric" or term.sense in _BELONGINGS


def _is_the_listed_b3(terms: Sequence[Term], at: int) -> bool:
    """B3 is the exchange, except in "o lucro da B3", "o preço das ações da B3" and the like."""
    if term_at(terms, at - 1).text == "propria":
        return True
    if term_at(terms, at - 1).text not in OF:
        return False
    owned = term_at(terms, at - 2)
    if owned.text in ("negocio", "concorrente", "concorrentes", "concorrencia", "futuro"):
        return True
    if owned.text == "acoes":
        return term_at(terms, at - 4).group == "metric"
    return _belongs_to_a_company(owned) and owned.text not in word_set("market", "of_the_exchange")


def _is_beside_market_words(terms: Sequence[Term], at: int) -> bool:
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    if before.text in OF:
        return (
            _belongs_to_a_company(term_at(terms, at - 2))
            and after.text not in OF
            and not _is_plain_name(after)
        )
    if before.text in ("a", "o"):
        asked = term_at(terms, at - 2).sense == "figure" and after.sense in _ENDINGS
        return after.group == "move" or after.sense in ("dividendos", "fechamento") or asked
    return before.text in ("cotacao", "preco") and after.sense in _ENDINGS


def _is_plain_name(term: Term) -> bool:
    return any(alias.mark in ("", "=") for alias in term.aliases)


def _is_in_a_list(terms: Sequence[Term], at: int) -> bool:
    """Whether the word is one of several assets: "Petrobras ou Vale", but not "a WEG vale muito"."""
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    if before.asset:
        return after.text in ("e", "ou") or _is_plain_name(after) or terms[at].tokens[0].gap == "/"
    if before.text in _JOINS and term_at(terms, at - 2).asset:
        if terms[at].text not in ("vale", "localiza"):  # these may be the verb of a new clause
            return after.text not in OF | _ARTICLES
        return after.sense in _ENDINGS or after.text in {*_JOINS, "no", "na", "em", "ai"}
    return after.text in _JOINS and bool(term_at(terms, at + 2).aliases)


def _is_paired(terms: Sequence[Term], at: int) -> bool:
    """Whether the word is one of a pair whose other half is an asset: "a Cury ou a Tenda"."""
    start = at - (term_at(terms, at - 1).text in _ARTICLES | {"de"})
    after = term_at(terms, at + 1)
    kinds = {alias.asset.tipo for alias in terms[at].aliases}
    if term_at(terms, start - 1).text in _JOINS and (other := term_at(terms, start - 2).asset):
        ends = after.sense in _ENDINGS or after.text in _JOINS or after.group == "move"
        return other.tipo in kinds and (ends or (start < at and after.text not in OF))
    following = term_at(terms, at + 2 + (term_at(terms, at + 2).text in _ARTICLES))
    return after.text in _JOINS - {","} and any(alias.asset.tipo in kinds for alias in following.aliases)


def _stands_as_a_name(terms: Sequence[Term], at: int) -> bool:
    """Whether an ordinary word with no article is used as a name: "dividendos vale", "Vale cai 2%"."""
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    if terms[at].sense == "greeting":
        return before.group == "metric" or after.group == "move"
    if before.text in MASCULINE or before.text in ("um", "quanto", "nao"):
        return False
    if _is_in_a_list(terms, at):
        return True
    if before.sense == "holding":  # "ações Vale", but not "quanto a ação vale"
        determined = term_at(terms, at - 2).text in {*_ARTICLES, "uma", "cada", "essa", "esta", "qual", "que"}
        return not determined or (terms[at].text != "vale" and after.sense in _ENDINGS)
    if before.asset:
        return False
    if (
        after.group in ("move", "metric", "news")
        or after.sense in ("event", "figure")
        or after.text in ("e compra", "e uma boa")
        or after.text in _SHARES
    ):
        return True
    if before.text in {
        "de",
        "comprar",
        "vender",
        "ter",
        "tenho",
        "compro",
        "comprei",
        "envolvendo",
        *_ABOUT,
    } or _belongs_to_a_company(before):
        return after.text not in OF | _ARTICLES
    return before.sense in ("stop", "greeting", "idiom") and (
        after.text in ("hoje", "ontem", "agora", "esta", ":") or len(terms) == 1
    )


def _names_an_asset(terms: Sequence[Term], at: int, mark: str, english: bool) -> bool:
    if mark in ("", "=", "#"):
        return mark != "#"
    if terms[at].text == "b3":
        return _is_the_listed_b3(terms, at)
    if english:
        return term_at(terms, at + 1).text in _SHARES
    if _is_beside_market_words(terms, at):
        return True
    before = term_at(terms, at - 1).text.rpartition(" ")[2]
    if mark in ("!", "^"):
        feminine = mark == "^" and before in FEMININE and term_at(terms, at + 1).text != "de"
        heads = (
            term_at(terms, at - 1).sense in ("stop", "greeting") and term_at(terms, at + 1).group == "move"
        )
        return feminine or (mark == "^" and heads) or _is_paired(terms, at)
    return before in (FEMININE if mark == "?" else MASCULINE) or _stands_as_a_name(terms, at)


def _is_author(terms: Sequence[Term], at: int, found: Ativo) -> bool:
    """Whether a broker or a bank is named for its opinion, not as the subject."""
    broker = found.codigo in table("market")["brokers"]
    if not broker and found.codigo not in table("market")["banks"]:
        return False
    before, after = term_at(terms, at - 1), term_at(terms, at + 1)
    head = term_at(terms, at - 2) if before.text in OF | _ARTICLES else before
    if head.text in ("segundo", "conforme", "de acordo com"):
        return True
    opens = head.text == "para" and term_at(terms, at - 3).sense in _ENDINGS and after.text == ","
    if opens or (after.text == "tem" and term_at(terms, at + 2).text in ("recomendacao", "preco alvo")):
        return any(term.aliases for term in terms[at + 1 :])  # "para o BTG, a Vale é compra?"
    if head.text in ("e", "ou") and term_at(terms, at - 3).sense == "author":
        return True
    noun = term_at(terms, at - 3 - (term_at(terms, at - 3).text == "mais"))
    if head.sense in ("word", "time") and noun.group == "opinion":
        head = noun  # "o relatório mais recente da XP"
    if after.text in ("e", "ou") and term_at(terms, at + 2).text in ("a", "o"):
        after = term_at(terms, at + 4)  # "o que a XP e o BTG acham"
    elif after.text in ("esta", "estao", "anda", "tem", "ainda"):
        after = term_at(terms, at + 2)
    if after.text in word_set("market", "verbs_of_opinion"):
        return broker or after.sense == "view"
    if before.text not in OF:
        return False
    if head.text in _SIGNED or (head.group == "opinion" and after.text in _ABOUT and head.sense != "view"):
        return True
    return head.text in word_set("market", "nouns_of_opinion") and (broker or after.text in _ABOUT)


def _is_english(terms: Sequence[Term]) -> bool:
    english = sum(term.text in word_set("words", "english") for term in terms)
    return english > sum(term.text in _PORTUGUESE for term in terms)


def read(text: str) -> list[Term]:
    """The terms of a text, with the assets that they name."""
    terms = scan(text)
    english = _is_english(terms)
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
