"""One real request to a service, past the cache and the limits, to see that it answers as we expect."""

import time

from data_contracts.research_plan import Ativo, Fonte
from lastro.core.times import local_day, now
from lastro.research.clients import brapi, replies, series, serper, tavily, transport
from lastro.research.model import Call, Group
from lastro.research.services import Service

KEY_GAINS: dict[Fonte, str] = {
    "brapi": "P/L, history and Ibovespa beyond four tickers (paid plans: dividends, fundamentals, crypto)",
    "tavily": "1,000 searches a month, in place of the keyless mode's limits",
    "serper": "facts from a web search, and a fallback for the others",
}
_PATIENCE = 2


def probe(service: Service) -> str:
    """What was seen. It spends one call of a key's quota, and raises `CallError` on a failure."""
    transport.check_key(service)
    call, started = _sample(service), time.monotonic()
    reply = transport.send(service, call, _PATIENCE * service.timeouts[2])
    reading = replies.read_reply(service, call, reply)
    if reading.pontos:
        seen = f"{call.subject} at {reading.pontos[-1].valor}"
    elif reading.valores:
        seen = f"{call.subject} at {reading.valores['preco_atual']}"
    else:
        seen = f"{len(reading.paginas)} result(s)"
    access = "with the key" if service.key else "with no key"
    return f"{service.base_url} gave {seen} in {time.monotonic() - started:.1f} s, {access}"


def _sample(service: Service) -> Call:
    if service.source == "brapi":  # an open ticker would say nothing of a key
        return brapi.quote(Ativo(codigo="BBAS3" if service.key else "PETR4", tipo="acao"))
    if service.source == "tavily":
        return tavily.search("Ibovespa hoje", Group.NEWS, "basica")
    if service.source == "serper":
        return serper.search("sede do Banco Central do Brasil")
    selic = series.INDICATORS["SELIC"]
    return series.from_bcb(selic, series.Window.of(selic, None, local_day(now())))
