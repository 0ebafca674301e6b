import csv
import random
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.credit import reports
from lastro.credit.discard import discard
from lastro.credit.explain import explain
from lastro.credit.rules import lateness
from lastro.credit.store import events
from tests.support.office import ANA, BIA, CAIO, file_source, parts, row
from tests.support.servers import CreditSystem

DUE = date(2025, 3, 10)


def due(valor="100.00", data=DUE, **more):
    return row(valor, tipo="vencimento", data=str(data), **more)


def paid(valor="100.00", data=DUE, **more):
    return row(valor, **{"tipo": "pagamento", "data": str(data)} | more)


def after(days):
    return str(DUE + timedelta(days))


def standing(office, client=ANA):
    record = office.record(client)
    return record.dias_atraso, record.estagio, record.valor_em_atraso


def stages(receiver):
    fields = (payload["campos_atualizados"] for payload in receiver.payloads.values())
    return [(each["dias_atraso"], each["estagio"]) for each in fields if "estagio" in each]


def test_a_record_ages_with_no_new_event_and_each_change_of_stage_is_sent_once(office, serve):
    receiver = CreditSystem()
    destination = {"tipo": "api", "url": serve(receiver).url}
    office.write("a.csv", due(), paid("40.00"))
    seen = []
    for days in (0, 1, 30, 31, 31, 90, 91):
        result = office.run(until=after(days), destino=destination)
        seen.append((*standing(office), result.mudancas_estagio))
    assert seen == [
        (0, 1, 0, 0),
        (1, 1, 60, 0),
        (30, 1, 60, 0),
        (31, 2, 60, 1),
        (31, 2, 60, 0),
        (90, 2, 60, 0),
        (91, 3, 60, 1),
    ]
    assert (result.resumo_execucao.total_eventos, result.ok) == (0, True)
    office.write("b.csv", paid("60.00", after(92)))
    office.run(until=after(92), destino=destination)
    assert (standing(office), stages(receiver)) == ((0, 1, 0), [(31, 2), (91, 3), (0, 1)])


LATER = DUE + timedelta(30)
SETTLEMENTS = {
    "oldest first": ([due(), due(data=LATER), paid(data=LATER)], (10, 100)),
    "a cent short": ([due(), due(data=LATER), paid("99.99")], (40, Decimal("100.01"))),
    "paid ahead": ([due(), due(data=LATER), paid("200", "2025-01-01")], (0, 0)),
    "paid after the planned end": ([due(), paid(data="2025-12-01")], (40, 100)),
    "pending payment": ([due(), paid(status="pendente")], (40, 100)),
    "cancelled instalment": ([due(status="cancelado"), due(data=LATER)], (10, 100)),
    "instalment taken out": ([due(), due(data=LATER), due("-100", LATER)], (40, 100)),
    "payment reversed": ([due(), paid(), paid("30", LATER, tipo="estorno_pagamento")], (40, 30)),
    "a discount is no payment": ([due(), paid(tipo="desconto")], (40, 100)),
    "another currency": ([due(), paid(moeda="USD")], (40, 100)),
    "per contract": (
        [due(contrato="A"), due(data=LATER, contrato="B"), paid("500", contrato="B")],
        (40, 100),
    ),
    "no contract pays any": ([due(contrato="A"), due(data=LATER, contrato="B"), paid()], (10, 100)),
    "a contract without its zeros": ([due(contrato="007"), paid(contrato="7")], (0, 0)),
    "only payments name one": ([due(), paid(contrato="A")], (0, 0)),
    "ahead of its contract": ([due(), due(data="2025-12-01", contrato="A"), paid(contrato="A")], (40, 100)),
    "reversed with no contract": (
        [due(contrato="A"), due(data=LATER, contrato="A"), paid("220", contrato="A"), paid("-50")],
        (10, 30),
    ),
}


def test_what_payments_settle(desk):
    rows = (each | {"cpf": name} for name, (rows, _) in SETTLEMENTS.items() for each in rows)
    desk.write("a.csv", *rows)
    assert desk.run(file_source(tipo_identificador="livre"), until=after(40)).ok
    records = (record for record in desk.records() if record.moeda == "BRL")
    found = {r.identificador_cliente: (r.dias_atraso, r.valor_em_atraso) for r in records}
    assert found == {name: expected for name, (_, expected) in SETTLEMENTS.items()}


@pytest.mark.parametrize(("zone", "days"), [("America/Sao_Paulo", 30), ("UTC", 31)])
def test_days_are_counted_in_the_sources_zone(desk, zone, days):
    desk.write("a.csv", due(data="2018-11-04"))
    desk.run(file_source(timezone=zone), until="2018-12-05T01:00:00Z")
    assert desk.record().dias_atraso == days


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Auckland", "America/Manaus"])
def test_a_planned_end_that_is_a_date_is_that_day_in_the_sources_zone(desk, zone):
    desk.write("a.csv", due(), row(data=after(30)), row(data=after(31)))
    desk.run(file_source(timezone=zone), until=after(30))
    assert (standing(desk), desk.balance()) == ((30, 1, 100), 100)
    assert explain(ANA, after(29)).registros[0].dias_atraso == 29


def test_a_correction_and_an_earlier_planned_end_are_counted_afresh(desk):
    desk.write("a.csv", due(ref="1"), paid(data=after(35), ref="2"))
    seen = []
    for days in (40, 31, 40):
        desk.run(until=after(days))
        seen.append(standing(desk))
    desk.write("b.csv", row(data=after(35), ref="2"))
    desk.run(until=after(40))
    assert [*seen, standing(desk)] == [(0, 1, 0), (31, 2, 100), (0, 1, 0), (40, 2, 100)]


def test_any_sources_run_ages_every_record_and_none_takes_another_back_in_time(desk, serve):
    receiver = CreditSystem()
    desk.write("plan.txt", due())
    desk.write("a.csv", row(cpf=BIA, data="2025-01-01"))
    desk.run(file_source("plan.txt", "plan"), until=after(1))
    desk.run(until=after(31), destino={"tipo": "api", "url": serve(receiver).url})
    assert (standing(desk), stages(receiver)) == ((31, 2, 100), [(31, 2)])
    desk.run(file_source(name="history"), until="2025-01-31")
    desk.backfill("2025-01-01", "2025-01-02", file_source(name="history"))
    desk.replay()
    assert standing(desk) == (31, 2, 100)


def test_a_change_in_another_sources_run_goes_to_the_instalments_destination(desk, serve):
    receiver = CreditSystem()
    plan, destination = file_source("plan.txt", "plan"), {"tipo": "api", "url": serve(receiver).url}
    desk.write("plan.txt", due())
    desk.run(plan, until=after(1), destino=destination)
    assert desk.run(until=after(31)).mudancas_estagio == 1
    assert desk.run(plan, until=after(31), destino=destination).ok
    assert stages(receiver) == [(31, 2)]


def test_a_schedule_that_is_loaded_once_comes_due_in_the_runs_of_other_sources(desk):
    schedule = [due(), due(data=LATER), due(cpf=BIA, data=LATER), due(cpf=CAIO), paid(cpf=CAIO)]
    desk.write("plan.txt", *schedule)
    desk.run(file_source("plan.txt", "plan"), until=after(-5))
    desk.write("a.csv", paid())
    desk.run(until=after(5))
    before = desk.records()
    last = desk.run(until=after(61))
    assert (standing(desk), standing(desk, BIA), last.mudancas_estagio) == ((31, 2, 100),) * 2 + (2,)
    assert (explain(BIA).registros[0].dias_atraso, len(list(reports.records(late=True)))) == (31, 2)
    desk.undo(last)
    assert desk.records() == before
    desk.run(until=after(61))
    discard([item.id for item in desk.pending() if item.identificador_cliente == BIA], reason="not owed")
    desk.run(until=after(62))
    assert (standing(desk), standing(desk, BIA)) == ((32, 2, 100), (0, 1, 0))


def test_an_instalment_that_is_moved_to_a_later_date_is_no_longer_late(desk):
    desk.write("a.csv", due(ref="1"))
    desk.run(until=after(40))
    desk.write("b.csv", due(ref="1", data=after(60)))
    desk.run(until=after(41))
    assert standing(desk) == (0, 1, 0)
    discard(kinds=["adiado"], reason="no agreement")
    desk.run(until=after(42))
    assert standing(desk) == (42, 2, 100)


def test_a_change_in_a_run_with_no_destination_still_reaches_the_credit_system(desk, serve):
    receiver = CreditSystem()
    destination = {"tipo": "api", "url": serve(receiver).url}
    desk.write("plan.txt", due())
    desk.write("a.csv", paid("1"))
    desk.run(until=after(1), destino=destination)
    desk.run(file_source("plan.txt", "plan"), until=after(31))
    assert desk.run(until=after(32), destino=destination).ok
    assert stages(receiver) == [(31, 2)]


def test_logs_are_read_a_batch_at_a_time(desk, monkeypatch):
    desk.write("a.csv", *(due(cpf=cpf, data=after(n)) for cpf in (ANA, BIA, CAIO) for n in range(10)))
    desk.run(until=after(9))
    sizes, read = [], events.of_clients
    monkeypatch.setattr(events, "of_clients", lambda *given: sizes.append(len(log := read(*given))) or log)
    monkeypatch.setenv("LASTRO_BATCH_ROWS", "10")
    assert (desk.run(until=after(31)).mudancas_estagio, sizes) == (3, [10, 10, 10])


def test_an_undelivered_change_is_a_failure_until_it_arrives_and_a_dry_run_stores_none(desk, serve):
    down = []
    receiver = CreditSystem(lambda payload: down and 503)
    destination = {"tipo": "api", "url": serve(receiver).url, "chave": "composta"}
    desk.write("a.csv", due())
    desk.run(until=after(1), destino=destination)
    assert desk.run(until=after(31), destino=destination, dry_run=True).mudancas_estagio == 1
    assert standing(desk) == (1, 1, 100)
    down.append(True)
    assert parts(desk.run(until=after(31), destino=destination)) == {"nao_entregues": 1}
    down.clear()
    assert parts(desk.run(until=after(32), destino=destination)) == {}
    assert stages(receiver) == [(31, 2)]


def oldest_unpaid(instalments, payments, today):
    """Pays one instalment at a time. Each is a date, a contract and cents."""
    owed = [[day, contract, cents] for day, contract, cents in sorted(instalments) if day <= today]
    for _, contract, cents in sorted((each for each in payments if each[0] <= today), key=lambda p: not p[1]):
        for instalment in (each for each in owed if contract in ("", each[1])):
            part = min(cents, instalment[2])
            instalment[2], cents = instalment[2] - part, cents - part
    return next((day for day, _, cents in owed if cents), None)


def amounts(contracts):
    return st.lists(st.tuples(st.integers(0, 9), st.sampled_from(contracts), st.integers(1, 5)), max_size=8)


@settings(max_examples=40)
@given(amounts("AB"), amounts(["A", "B", ""]), st.integers(0, 9))
def test_columns_settle_as_one_payment_at_a_time_does(instalments, payments, today):
    rows = [("vencimento", *each) for each in instalments] + [("pagamento", *each) for each in payments]
    history = pd.DataFrame([("compra", 0, "", 1), *rows], columns=["type", "date", "contract", "amount"])
    history = history.assign(key=history.index, occurrence=0, status="confirmado", deferred=False)
    history["waiting"] = False
    found = lateness.instalments(history.assign(client="c", currency="BRL", source="s"), today)
    assert min(found.loc[found["unpaid"] > 0, "date"], default=None) == oldest_unpaid(
        instalments, payments, today
    )


@pytest.mark.slow
def test_berkas_loans_age_as_an_independent_calculation_says(desk, shared, monkeypatch):
    monkeypatch.setenv("LASTRO_BATCH_ROWS", "20000")
    rng, schedules, payments, rows = random.Random(7), defaultdict(list), defaultdict(list), []
    with (shared / "data/credit/berka/loan.asc").open() as file:
        loans = list(csv.DictReader(file, delimiter=";"))
    for loan in loans:
        start, cents = pd.Timestamp(f"19{loan['date']}"), int(Decimal(loan["payments"]) * 100)
        client, contract = loan["account_id"], loan["loan_id"]
        stops = rng.choice([date(1997, 9, 1), date(1997, 11, 1), date.max, date.max])
        for month in range(1, int(loan["duration"]) + 1):
            day = (start + pd.DateOffset(months=month)).date()
            schedules[client].append((day, contract, cents))
            rows.append(due(loan["payments"], day, cpf=client, contrato=contract))
            if day < stops:
                payments[client].append((day + timedelta(rng.randint(0, 3)), contract, cents))
                rows.append(paid(loan["payments"], payments[client][-1][0], cpf=client, contrato=contract))
    desk.write("a.csv", *rows)
    seen = set()
    for today in (date(1997, 12, 10), date(1997, 12, 11), date(1998, 2, 14)):
        assert desk.run(file_source(tipo_identificador="livre"), until=str(today)).ok
        expected = {}
        for client in (client for client, days in schedules.items() if days[0][0] <= today):
            oldest = oldest_unpaid(schedules[client], payments[client], today)
            days = (today - oldest).days if oldest else 0
            expected[client] = days, 3 if days > 90 else 2 if days > 30 else 1
        assert {r.identificador_cliente: (r.dias_atraso, r.estagio) for r in desk.records()} == expected
        seen |= set(expected.values())
    assert (len(loans), seen >= {(30, 1), (31, 2), (90, 2), (91, 3)}) == (682, True)
