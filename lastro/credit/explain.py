"""A client's balance event by event, from the log alone."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate, groupby
from typing import Any

import pandas as pd
import sqlalchemy as sa

from data_contracts.base import money
from data_contracts.credit_explanation import Explicacao, MudancaEstagio, Parcela, Passo, RegistroExplicado
from lastro.core.database import open_store
from lastro.core.errors import UsageError
from lastro.core.masking import mask, printable, quote
from lastro.core.settings import Settings, load
from lastro.core.times import from_micros, now, parse_time, shared_zone, to_micros
from lastro.credit.model import NEVER
from lastro.credit.rules import effects, lateness, versions, wording
from lastro.credit.store import events, records, runs, sources, trail


def explain(client: str, at: str | datetime | None = None, limit: int | None = None) -> Explicacao:
    """With `at`, only the events dated up to then, as they are known today. `limit` keeps the latest steps.

    A CPF or CNPJ may come with punctuation, or without its zeros.
    """
    with open_store(load(Settings)) as store, store.reading() as connection:
        trail.hold_still(connection)
        for name in records.spellings(printable(client)):
            if (found := explanation(connection, name, at, limit)).registros:
                return found
    raise UsageError(
        f"client: no event is of {quote(mask(client))}; `lastro credit pending` has the rejected rows"
    )


def source_zones() -> dict[str, str]:
    with open_store(load(Settings)) as store, store.reading() as connection:
        return sources.zones(connection)


def explanation(
    connection: sa.Connection, client: str, when: str | datetime | None, limit: int | None
) -> Explicacao:
    """A time with no offset is in the zone that the client's sources share."""
    history, zones = (
        events.of_clients(connection, [client], events.HISTORY_COLUMNS),
        sources.zones(connection),
    )
    zone = shared_zone(zones[source] for source in history["source"].unique())
    at = None if when is None else parse_time(when, "at", end_of_day=True, zone=zone)
    as_of = at or runs.last_as_of(connection) or now()
    unpaid = lateness.instalments(history, to_micros(as_of)).query("unpaid > 0")
    unpaid["days"] = lateness.days_since(unpaid["date"], unpaid["source"], to_micros(as_of), zones)
    end = NEVER if at is None else to_micros(at)
    changes = trail.stage_changes(connection, client, end)
    found, latest = [], set(versions.current(history)["id"].tolist())
    for currency, logged in groupby(trail.versions(connection, client), lambda row: row.currency):
        steps, open_ = _in_date_order(logged, latest, end), unpaid[unpaid["currency"] == currency]
        balances = list(accumulate((row.balance_change for row, *_ in steps), initial=0))
        omitted = max(len(steps) - limit, 0) if limit else 0
        days = int(open_["days"].to_numpy().max(initial=0))
        found.append(
            RegistroExplicado(
                moeda=currency,
                saldo=money(balances[-1]),
                total_pago=money(sum(row.paid_change for row, *_ in steps)),
                limite=_limit(history, client, currency, end),
                dias_atraso=days,
                estagio=lateness.stage_at(days),
                valor_em_atraso=money(int(open_.loc[open_["days"] > 0, "unpaid"].sum())),
                atraso_em=as_of,
                omitidos=omitted,
                saldo_anterior=money(balances[omitted]),
                eventos=[_step(*steps[n], balances[n + 1]) for n in range(omitted, len(steps))],
                parcelas_em_aberto=list(map(_instalment, open_.itertuples())),
                mudancas_estagio=[_change(row) for row in changes if row.currency == currency],
            )
        )
    return Explicacao(identificador_cliente=client, em=at, registros=found)


def _in_date_order(logged: Iterator[Any], latest: set[int], end: int) -> list[tuple[Any, Any, bool]]:
    """Each version, with the one in force before it and whether it is its event's `latest`.

    An event's versions stay together, on the date of the last in force. One that only awaited its date is
    left out once it has been posted.
    """
    placed = []
    for _, group in groupby(logged, lambda row: (row.key, row.occurrence)):
        chain: Sequence[Any] = list(group)
        chain = [row for row in chain if not row.deferred or row.id in latest]
        posted = [row for row in chain if not row.deferred]
        for row, previous in zip(chain, [None, *posted], strict=False):
            place = row if row.deferred else posted[-1]
            if place.date <= end:
                placed.append(((place.date, chain[0].id, row.id), (row, previous, row.id in latest)))
    return [step for _, step in sorted(placed, key=lambda pair: pair[0])]


def _step(row: Any, previous: Any, last: bool, balance: int) -> Passo:
    return Passo(
        data=from_micros(row.date),
        tipo=row.type,
        valor=money(row.amount),
        situacao=wording.situation(row, last=last),
        versao=row.version,
        efeito=money(row.balance_change),
        saldo=money(balance),
        regra=wording.rule(row, previous, last=last, by_undo=row.run_kind == "undo"),
        id_fonte=row.source,
        arquivo=row.file,
        linha=row.line,
        referencia=row.reference,
        contrato=row.contract,
        descricao=row.description,
        id_execucao=row.run_name,
        lancado_em=row.started_at,
        entrega=trail.delivery(row),
    )


def _limit(history: pd.DataFrame, client: str, currency: str, end: int) -> Any:
    posted, limits = versions.posted(history), effects.Limits()
    limits.load(posted[posted["date"] <= end], [client])
    cents = limits.of(client, currency)
    return None if cents == effects.NO_LIMIT else money(cents)


def _instalment(row: Any) -> Parcela:
    return Parcela(
        vencimento=from_micros(row.date),
        contrato=row.contract or None,
        valor=money(row.amount),
        em_aberto=money(row.unpaid),
        dias_atraso=row.days,
    )


def _change(row: Any) -> MudancaEstagio:
    return MudancaEstagio(
        em=from_micros(row.as_of),
        de=row.previous_stage,
        para=row.stage,
        dias_atraso=row.days_late,
        valor_em_atraso=money(row.overdue),
        id_execucao=row.run_name,
        entrega=trail.delivery(row),
    )
