"""A sector's averages."""

from collections.abc import Sequence
from statistics import mean, median

from data_contracts.research import Item, MediaSetor

_MEANINGLESS_BELOW_ZERO = ("pl", "pvp", "ev_ebitda")


def averages(peers: Sequence[Item]) -> dict[str, MediaSetor]:
    """Of each measure that was asked for. A negative multiple, as of a company with a loss, is left out."""
    found = {}
    for name in dict.fromkeys(name for peer in peers for name in peer.medidas_pedidas):
        counted = {
            peer.ticker: measure
            for peer in peers
            if (measure := peer.medidas.get(name))
            and (measure.valor > 0 or name not in _MEANINGLESS_BELOW_ZERO)
        }
        if values := [measure.valor for measure in counted.values()]:
            found[name] = MediaSetor(
                media=round(mean(values), 2),
                mediana=round(median(values), 2),
                unidade=next(iter(counted.values())).unidade,
                tickers=list(counted),
            )
    return found
