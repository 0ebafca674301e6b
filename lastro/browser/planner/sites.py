"""Addresses as people type them, and the sites that they call by name."""

import re
from collections.abc import Mapping

from lastro.browser.planner.phrases import Phrase, UnreadError

_HOSTS = {
    "www.google.com": "google",
    "mail.google.com": "gmail",
    "maps.google.com": "google maps",
    "drive.google.com": "google drive",
    "calendar.google.com": "google calendar, google agenda",
    "translate.google.com": "google translate, google tradutor",
    "www.youtube.com": "youtube",
    "www.bing.com": "bing",
    "duckduckgo.com": "duckduckgo",
    "www.wikipedia.org": "wikipedia",
    "github.com": "github",
    "gitlab.com": "gitlab",
    "stackoverflow.com": "stack overflow, stackoverflow",
    "pypi.org": "pypi",
    "news.ycombinator.com": "hacker news",
    "www.linkedin.com": "linkedin",
    "www.facebook.com": "facebook",
    "www.instagram.com": "instagram",
    "x.com": "twitter, x",
    "www.reddit.com": "reddit",
    "web.whatsapp.com": "whatsapp, whatsapp web",
    "outlook.live.com": "outlook, hotmail",
    "www.notion.so": "notion",
    "www.netflix.com": "netflix",
    "open.spotify.com": "spotify",
    "www.amazon.com": "amazon",
    "www.amazon.com.br": "amazon brasil",
    "www.ebay.com": "ebay",
    "finance.yahoo.com": "yahoo finance",
    "www.mercadolivre.com.br": "mercado livre, mercadolivre",
    "www.magazineluiza.com.br": "magazine luiza, magalu",
    "www.olx.com.br": "olx",
    "www.ifood.com.br": "ifood",
    "www.globo.com": "globo",
    "g1.globo.com": "g1",
    "valor.globo.com": "valor economico",
    "www.uol.com.br": "uol",
    "www.folha.uol.com.br": "folha, folha de sao paulo",
    "www.estadao.com.br": "estadao",
    "www.infomoney.com.br": "infomoney",
    "www.reclameaqui.com.br": "reclame aqui",
    "www.bcb.gov.br": "banco central, banco central do brasil, bacen, bcb",
    "www.b3.com.br": "b3",
    "www.gov.br/receitafederal": "receita federal",
    "www.gov.br/cvm": "cvm",
    "www.ibge.gov.br": "ibge",
    "www.tesourodireto.com.br": "tesouro direto",
    "www.correios.com.br": "correios",
    "www.serasa.com.br": "serasa",
    "www.bb.com.br": "banco do brasil",
    "www.caixa.gov.br": "caixa, caixa economica federal",
    "www.itau.com.br": "itau",
    "banco.bradesco": "bradesco",
    "www.santander.com.br": "santander",
    "nubank.com.br": "nubank",
}
WELL_KNOWN = {name: f"https://{host}" for host, names in _HOSTS.items() for name in names.split(", ")}

_WITH_SCHEME = re.compile(r"[a-z][a-z0-9+.-]{0,20}://\S+|(?:about|data|javascript|file):\S+", re.IGNORECASE)
_BARE = re.compile(
    r"(?:(?P<local>(?:[\w-]+\.)?localhost|127(?:\.[0-9]{1,3}){3}|\[::1\])|[0-9]{1,3}(?:\.[0-9]{1,3}){3}"
    r"|(?:[\w-]{1,63}\.){1,10}(?P<ending>[a-z]{2,24})|[\w-]{1,63}(?=:[0-9]))(?P<port>:[0-9]{1,5})?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_FILE_ENDINGS = re.compile(
    "pdf|csv|txt|xlsx?|docx?|pptx?|png|jpe?g|gif|json|xml|html?|zip|exe", re.IGNORECASE
)


def url_of(phrase: Phrase) -> str | None:
    """The address that a phrase spells out. Whether it may be opened is for the guard to say."""
    text = phrase.text if phrase.quoted else phrase.text.rstrip("!?").removeprefix("<").removesuffix(">")
    if len(phrase) != 1:
        return None
    if _WITH_SCHEME.fullmatch(text):
        return text
    found = _BARE.fullmatch(text)
    if not found or _FILE_ENDINGS.fullmatch(found["ending"] or ""):
        return None
    plain = found["local"] or found["port"] not in (None, ":443")
    return f"{'http' if plain else 'https'}://{text}"


def address_of(phrase: Phrase, sites: Mapping[str, str]) -> str:
    """The address of "o site do Banco Central" or "example.com". `sites` is keyed by `Phrase.key`."""
    parts = (
        phrase.match("[$THE] [$SITE [$OF] [:]] <name> [website | site | homepage | home page | page]") or {}
    )
    for name in (phrase, phrase.without("$THE"), parts.get("name", phrase)):
        key = Phrase.of(name.text).key
        if known := sites.get(key):
            return url_of(Phrase.of(known)) or known
        if address := WELL_KNOWN.get(key) or url_of(name):
            return address
    raise UnreadError
