from decimal import Decimal

import pytest

from data_contracts.base import loads
from tests.support.api import api_on_loopback
from tests.support.office import ANA, BIA, CAIO, row
from tests.web.test_credit_fixes import fix


@pytest.fixture
def api(office):
    with api_on_loopback() as served:
        yield served


def read(api, path, **parameters):
    return loads(api.get(f"/api/credit/{path}", **parameters).raise_for_status().content)


def every(api, path, **parameters):
    page = read(api, path, **parameters)
    rest = every(api, path, **parameters | {"cursor": page["proximo"]}) if page["proximo"] else []
    return page["itens"] + rest


def test_records_are_paged_searched_and_totalled(office, api):
    office.write(
        "a.csv",
        row("0.10"),
        row("7.00", moeda="USD"),
        row("30000000.20", cpf=BIA),
        row("25000000.05", cpf=CAIO, tipo="pagamento"),
        row("500.00", tipo="limite"),
    )
    office.run()
    listed = [(r["identificador_cliente"], r["moeda"]) for r in every(api, "records", limit=1)]
    assert listed == [(CAIO, "BRL"), (BIA, "BRL"), (ANA, "BRL"), (ANA, "USD")]
    for typed, found in {
        "529.98": {ANA},
        "123.456.789-09": {BIA},
        "1234567890": {BIA, CAIO},
        "%": set(),
    }.items():
        page = api.post("/api/credit/records/search", {"client": typed}).json()
        assert {record["identificador_cliente"] for record in page["itens"]} == found
    summary = read(api, "summary")
    assert [list(total.values())[:5] for total in summary["totais"]] == [
        ["BRL", 3, Decimal("5000000.25"), Decimal("25000000.05"), 500],
        ["USD", 1, 7, 0, 0],
    ]
    assert [r["saldo"] for r in summary["maiores_saldos"]] == [Decimal("30000000.20"), Decimal("0.10"), 7]
    cursor = read(api, "records", limit=1)["proximo"]
    for path, field, value in [
        ("pending", "cursor", cursor),
        ("records", "cursor", "ção"),
        ("records", "limit", 0),
        ("pending", "source", "nenhuma"),
        ("records/1/history", "timezone", "../x"),
    ]:
        reply = api.get(f"/api/credit/{path}", **{field: value})
        assert (reply.status_code, reply.json()["campo"]) == (422, field)
    assert api.get("/api/credit/records/99/history").status_code == 404


def test_the_pending_list_is_paged_across_kinds_and_emptied(office, api):
    office.write("b.csv", row("5.00"), row("6.00"))
    office.write("c.csv", row("7.00"), row("8.00"))
    office.run()
    office.write("b.csv", row("5.00"), row("6.50"))
    office.write("c.csv", row("7.00"), row("8.50"))
    waiting = [
        row(f"{n}.00", **more) for n in (1, 2) for more in ({"status": "pendente"}, {"data": "2199-01-01"})
    ]
    office.write("a.csv", row("x"), row("y"), row("z"), *waiting)
    office.run()
    ids = [item.id for item in office.pending()]
    assert len(ids) == 9
    assert [item["id"] for item in every(api, "pending", limit=1)] == ids
    assert [
        item["id"] for item in every(api, "pending", limit=2, kind="rejeitado", source="arquivos")
    ] == ids[2:5]

    assert api.post("/api/credit/discards", {"ids": ids[2:3], "motivo": "teste"}).status_code == 200
    assert api.post("/api/credit/discards", {"ids": ids[2:4], "motivo": "teste"}).json()["campo"] == "ids"
    fix(office, ids[3], valor="3.00")
    fix(office, ids[4], valor="4.00")
    assert [
        (audit["original"]["registro"]["valor"], audit["registro"]["valor"], audit["autor"])
        for audit in every(api, "fixes", limit=1)
    ] == [("z", "4.00", "Rita"), ("y", "3.00", "Rita")]
    backlog = {"retido": 2, "rejeitado": 0, "nao_entregue": 0, "pendente": 2, "adiado": 2, "desfeito": 0}
    assert read(api, "summary")["pendencias"] == backlog


def test_the_history_follows_each_event_to_its_last_version(office, api):
    moved, cancelled, exchanged, postponed = (row(f"{10**n}.00", ref=str(n + 1)) for n in range(4))
    late_at_night = row("0.25", data="2025-12-03T01:00:00Z", tipo="pagamento")
    office.write(
        "1.csv", moved, cancelled, exchanged, postponed, late_at_night, row("9.00", status="pendente")
    )
    office.run()
    office.write(
        "2.csv",
        moved | {"data": "2025-12-05", "valor": "2.00"},
        cancelled | {"status": "cancelado"},
        exchanged | {"moeda": "USD"},
        postponed | {"data": "2199-01-01"},
    )
    office.run()
    reais, dollars = (read(api, f"records/{r['id']}/history") for r in read(api, "records")["itens"])
    days = [(day["dia"], str(day["saldo"])) for day in reais["saldos"]]
    assert days == [("2025-12-01", "1000.00"), ("2025-12-02", "999.75"), ("2025-12-05", "1001.75")]
    for history in (reais, dollars):
        effects = sum(event["efeito"] for event in history["eventos"])
        assert history["saldos"][-1]["saldo"] == history["registro"]["saldo"] == effects
    states = [event["situacao"] for event in reais["eventos"]]
    assert states[:3] == ["adiado", "confirmado", "confirmado"]
    assert sorted(states[3:]) == ["cancelado", "pendente", "retirado"]
    short = read(api, f"records/{reais['registro']['id']}/history", limit=2, timezone="UTC")
    assert (short["eventos"], short["saldos"][1]["dia"]) == (reais["eventos"][:2], "2025-12-03")


def test_runs_made_elsewhere_are_found(office, api):
    office.write("a.csv", row(), row("x"))
    result = office.run()
    run = read(api, f"runs/{result.id_execucao}")
    assert (run["estado"], run["origem"], run["falhas"]) == ("com_falhas", "externa", 1)
    assert run["resultado"] == loads(result.model_dump_json())
    assert read(api, "runs")["itens"] == [run | {"resultado": None}]
    assert api.get("/api/credit/runs/%00").status_code == 404
