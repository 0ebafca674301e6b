"""49,102 real transactions of a Czech bank, against balances that were summed independently."""

import csv
import json
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from tests.support.office import parts
from tests.support.servers import CreditSystem, EventsApi

EVENTS = 49_102
MONTH_ENDS = [f"{1993 + month // 12}-{month % 12 + 1:02}-01T00:00:00Z" for month in range(1, 16)]


@pytest.fixture
def berka(shared):
    return shared / "data" / "credit" / "berka"


@pytest.fixture
def expected(berka):
    with (berka / "expected_per_account.csv").open() as file:
        balances = {line["account_id"]: -Decimal(line["net"]) for line in csv.DictReader(file)}
    assert len(balances) == 1229
    return balances


@pytest.fixture(params=["with trans_id", "without trans_id"])
def source(request, berka):
    (source,) = json.loads((berka / "fontes.json").read_text())["fontes"]
    source["endpoint_ou_url"] = str(berka / source["endpoint_ou_url"])
    if request.param == "without trans_id":
        del source["campos"]["referencia_externa"]
    return source


def as_api(source, serve):
    """The same rows, with the date as their cursor and without the bank's running balance."""
    with open(source["endpoint_ou_url"]) as file:  # noqa: PTH123
        rows = list(csv.DictReader(file, delimiter=";"))
    for row in rows:
        del row["balance"]
        row["cursor"] = (
            datetime.strptime(row["date"], "%y%m%d").replace(tzinfo=ZoneInfo("Europe/Prague")).isoformat()
        )
    server = serve(EventsApi(rows, size=2000, cursor="cursor"))
    return source | {"tipo_fonte": "api", "endpoint_ou_url": server.url}


@pytest.mark.parametrize(
    ("new_store", "origin"), [("sqlite", "api"), ("postgresql", "file")], indirect=["new_store"]
)
def test_one_run_gives_every_balance_to_the_cent_and_a_second_applies_nothing(
    office, source, origin, expected, serve
):
    source = as_api(source, serve) if origin == "api" else source
    result = office.run(source, until=MONTH_ENDS[-1])
    assert parts(result) == {"aplicados": EVENTS}
    assert result.conciliacao["berka"]["CZK"].lidos.valor == Decimal("315486449.80")
    assert office.run(source).resumo_execucao.atualizados == 0
    assert office.balances() == expected


@pytest.mark.parametrize(
    ("source", "origin"),
    [
        pytest.param("with trans_id", "api", marks=pytest.mark.slow),
        pytest.param("with trans_id", "file", marks=pytest.mark.slow),
        ("without trans_id", "file"),
    ],
    indirect=["source"],
)
def test_monthly_steps_give_the_same_balances(desk, source, origin, expected, serve):
    source = as_api(source, serve) if origin == "api" else source
    applied = [desk.run(source, until=end).resumo_execucao.atualizados for end in MONTH_ENDS]
    assert min(applied) > 0
    assert (sum(applied), desk.balances(), desk.pending()) == (EVENTS, expected, [])


@pytest.mark.parametrize(
    ("new_store", "source"),
    [pytest.param("sqlite", "without trans_id", marks=pytest.mark.slow), ("postgresql", "with trans_id")],
    indirect=True,
)
def test_small_batches_and_a_credit_api_give_the_same_balances(office, source, expected, serve, monkeypatch):
    monkeypatch.setenv("LASTRO_BATCH_ROWS", "12000")
    receiver = CreditSystem()
    result = office.run(source, destino={"tipo": "api", "url": serve(receiver).url, "lote": 200})
    assert (parts(result), len(receiver.payloads)) == ({"aplicados": EVENTS}, EVENTS)
    assert receiver.balances == office.balances() == expected
