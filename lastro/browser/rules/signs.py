"""What the words of a message, or the shape of an address, usually mean."""

import re
from urllib.parse import urlsplit

from data_contracts.browser_steps import Notice
from lastro.core.text import unaccented

_LONGEST_MESSAGE = 160
_TROUBLE = re.compile(
    r"(?<!no )(?<!sem )(?<!\b0 )(?<!nenhum )\b(errors?|erros?|failed|failure|falha|falhou|invalid[oa]?s?"
    r"|incorret[oa]s?|incorrect|denied|negad[oa]|recusad[oa]|declined|rejected|rejeitad[oa]|unable to"
    r"|could ?n.?.t|nao foi possivel|already (exists|taken|in use)|ja (existe|cadastrad[oa])"
    r"|nao (foi |pode ser )?(salv|enviad|autorizad|permitid)[oa]|not (saved|sent|authorized|allowed)"
    r"|is required|(e|campo) obrigatorio|try again|tente novamente|went wrong|deu errado|insuficiente"
    r"|insufficient|sessao expir(ou|ada)|session (has )?expired|sem permissao|unauthorized|forbidden)\b"
    r"|^(por favor,? )?preencha\b|^please fill\b"
)
_ANNOUNCES_TROUBLE = re.compile(
    r"\W*(erro|error|(ocorreu|houve) um (erro|problema)|an? (\w+ )?error|falha|failed to|unable to"
    r"|nao foi possivel|something went wrong|algo deu errado|acesso negado|access denied|invalid"
    r"|(\w+ ){1,3}(invalid[oa]s?|incorret[oa]s?|recusad[oa]|declined|failed|expirou|expired)[.!]?$)\b"
)
_DONE = re.compile(
    r"\b(sucesso|success(fully)?|obrigad[oa]|thank(s| you)|saved|created|added|updated|sent|placed|received"
    r"|(salv|criad|registrad|cadastrad|enviad|adicionad|atualizad|recebid|gravad|realizad)[oa]s?)\b"
)
_NOT_DONE = re.compile(r"\b(nao|not|no|nenhuma?|nothing|nada|ja|already|must|deve|sera|will)\b|n.t\b")
_UNDER_WAY = re.compile(
    r"\w+(ing|ndo)\b.{0,30}(\.\.\.|…)|(loading|saving|carregando|salvando|aguarde|please wait)\W*"
)
_SIGN_IN = re.compile(r"/(log[_-]?[io]n|sign[_-]?in|entrar|sessions?/new)(\.\w+)?/?$")
_ENDS_AT_SIGN_IN = re.compile(
    r"(log|sign)[ _-]?(out|off)|\bsair\b|sign[ _-]?up|\bregister\b|criar.conta|passw|senha"
    r"|\bo?auth2?/(?!log[_-]?in|sign[_-]?in)|\bsso\b|\bsaml"
)
_TELEMETRY_HOST = re.compile(
    r"(^|\.)(google-analytics\.com|analytics\.google\.com|googletagmanager\.com|doubleclick\.net|clarity\.ms"
    r"|hotjar\.(com|io)|segment\.io|mixpanel\.com|amplitude\.com|ingest(\.\w+)?\.sentry\.io|nr-data\.net"
    r"|browser-intake-datadoghq\.com|i\.posthog\.com|cloudflareinsights\.com|bat\.bing\.com)$"
)
_TELEMETRY_PATH = re.compile(
    r"/([gj]/collect|ccm/collect|cdn-cgi/rum|_vercel/(speed-)?insights/\w+|(matomo|piwik)\.php|gen_204"
    r"|api/\d+/envelope|(analytics|telemetry)(/(events?|track|collect))?)/?$"
)


def is_trouble(notice: Notice) -> bool:
    """By its markup or, if it is not marked a success, by its words."""
    if notice.tone:
        return notice.tone == "error"
    return says_trouble(notice.text if notice.words is None else notice.words)


def says_trouble(text: str) -> bool:
    return len(text) <= _LONGEST_MESSAGE and bool(_TROUBLE.search(unaccented(text)))


def is_under_way(notice: Notice) -> bool:
    """Such as "Saving…", which is no outcome."""
    return bool(_UNDER_WAY.fullmatch(unaccented(notice.text)))


def outcome_in(line: str) -> Notice | None:
    """A new page has much that is no message, so its line must announce an error, or say that it is done."""
    words = unaccented(line)
    if "\t" in line or len(line) > _LONGEST_MESSAGE:  # a table's row, or prose
        return None
    if _ANNOUNCES_TROUBLE.match(words):
        return Notice(text=line, tone="error")
    is_done = _DONE.search(words) and not (_NOT_DONE.search(words) or _TROUBLE.search(words))
    return Notice(text=line, tone="success") if is_done else None


def is_sign_in(url: str) -> bool:
    return bool(_SIGN_IN.search(urlsplit(url).path.lower()))


def may_end_at_sign_in(url: str, element: str) -> bool:
    """Signing out or up, changing a password, and signing in through another site."""
    return bool(_ENDS_AT_SIGN_IN.search(f"{urlsplit(url).path} {element}".lower()))


def is_telemetry(url: str) -> bool:
    parts = urlsplit(url)
    return bool(_TELEMETRY_HOST.search(parts.hostname or "") or _TELEMETRY_PATH.search(parts.path))
