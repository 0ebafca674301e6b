"""When to raise an alert, and in what words. Nothing here does I/O."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from data_contracts.research_reports import Cota, Disjuntor
from data_contracts.service_health import Desfechos, TipoAlerta
from lastro.core.figures import fails_too_often

QUOTA_PERCENT = 80
FEWEST_ARRIVALS, SHORTEST_HISTORY, HISTORY = 4, timedelta(days=1), timedelta(days=35)
TIMES_THE_LONGEST_PAUSE, SHORTEST_SILENCE = 2, timedelta(hours=6)
TITLES: dict[TipoAlerta, str] = {
    "falhas": "falhas acima de 10%",
    "cota": "cota perto do fim",
    "disjuntor": "circuit breaker aberto",
    "lote_retido": "lote de crédito retido",
    "fonte_silenciosa": "fonte de crédito em silêncio",
}


@dataclass(frozen=True)
class Condition:
    """Something that is wrong now or, with `lasted`, that began and ended at those times."""

    kind: TipoAlerta
    subject: str
    message: str
    lasted: tuple[datetime, datetime] | None = None


def failures(subject: str, of_what: str, last_hour: Desfechos) -> Condition | None:
    failed, total = last_hour.falhas, last_hour.falhas + last_hour.sucessos
    if not fails_too_often(failed, total):
        return None
    return Condition("falhas", subject, f"{of_what}: {failed} de {total} com falha na última hora.")


def quota(source: str, name: str, used: Cota | None) -> Condition | None:
    if not used or not used.limite or 100 * used.usada < QUOTA_PERCENT * used.limite:
        return None
    share = 100 * used.usada // used.limite
    return Condition("cota", source, f"{name}: {share}% da cota em uso ({used.usada} de {used.limite}).")


def breaker(source: str, name: str, state: Disjuntor) -> Condition | None:
    """Half open is still open: only a success ends the episode."""
    if state.estado == "fechado":
        return None
    message = f"{name}: circuit breaker aberto após {state.falhas_seguidas} falhas seguidas."
    return Condition("disjuntor", source, message)


def past_breaker(source: str, name: str, opened: datetime, closed: datetime) -> Condition:
    return Condition("disjuntor", source, f"{name}: o circuit breaker abriu e já fechou.", (opened, closed))


def held_batch(source: str, name: str, reason: str) -> Condition:
    """A later version of the file that is held too continues the episode."""
    return Condition("lote_retido", f"{source}: {name}", f"Fonte {source}: lote {name} retido ({reason}).")


def silence(
    source: str, arrivals: Collection[datetime], known_since: datetime, now: datetime, limit: timedelta | None
) -> Condition | None:
    quiet, limit = now - max(arrivals, default=known_since), limit or _unusual_silence(arrivals)
    if limit is None or quiet <= limit:
        return None
    message = f"Fonte {source}: nenhum evento novo há {_hours(quiet)}; o limite é {_hours(limit)}."
    return Condition("fonte_silenciosa", source, message)


def _unusual_silence(arrivals: Collection[datetime]) -> timedelta | None:
    """None while the history is too short to tell. The longest pause allows for nights and weekends."""
    times = sorted(arrivals)
    if len(times) < FEWEST_ARRIVALS or times[-1] - times[0] < SHORTEST_HISTORY:
        return None
    pauses = (after - before for before, after in pairwise(times) if times[-1] - after <= HISTORY)
    return max(SHORTEST_SILENCE, TIMES_THE_LONGEST_PAUSE * max(pauses))


def _hours(span: timedelta) -> str:
    return f"{span / timedelta(hours=1):.1f} h".replace(".0 ", " ").replace(".", ",")
