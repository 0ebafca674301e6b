"""A large read that is far from a long history of its source is held, and nothing normal is."""

import csv
import json
import random
import re
from datetime import date, timedelta
from decimal import Decimal
from itertools import groupby

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lastro.core.database import reading
from lastro.core.errors import UsageError
from lastro.core.settings import Settings, load
from lastro.core.times import DAY
from lastro.credit import monitoring
from lastro.credit.discard import discard
from lastro.credit.rules import profile, quality
from lastro.credit.stages import parse
from lastro.credit.stages import quality as stage
from lastro.credit.store import profiles
from tests.support.office import ANA, api_source, file_source, parts, row
from tests.support.servers import EventsApi

START = date(2025, 1, 1)
OTHER = {"compra": "pagamento", "pagamento": "compra"}
FAULTS = {
    "larger": lambda r: r | {"valor": str(Decimal(r["valor"]) * 100)},
    "smaller": lambda r: r | {"valor": f"{Decimal(r['valor']) / 100:.2f}"},
    "flipped": lambda r: r | {"valor": f"-{r['valor']}"},
    "swapped": lambda r: r | {"tipo": OTHER[r["tipo"]]},
}


def rows(count, first, days=20, payments=0.3, size=1, seed=0):
    """Purchases of about 80 and payments of about 600, from the `first` day after `START`."""
    chance, made = random.Random(f"{first} {payments} {seed}"), []
    for number in range(count):
        kind, usual = ("pagamento", 600) if chance.random() < payments else ("compra", 80)
        day, amount = START + timedelta(first + number * days // count), usual * chance.lognormvariate(0, 0.8)
        made.append(row(f"{amount * size:.2f}", data=str(day), tipo=kind, ref=f"{chance.getrandbits(60):x}"))
    return made


def spoilt(fault, made):
    return list(map(FAULTS[fault], made))


def total(made):
    return sum(Decimal(r["valor"]) * (1 if r["tipo"] == "compra" else -1) for r in made)


HISTORY, APRIL, MAY = rows(1000, 0, 90), rows(150, 92), rows(600, 122)


@pytest.fixture(autouse=True)
def _without_the_fixed_suite(monkeypatch):
    monkeypatch.setattr(parse, "gate", lambda events: None)


def finding(batch, *reads, **rules):
    """The verdict on a batch after these reads, with no store."""

    def table(made, read_id=0):
        days = [(date.fromisoformat(r["data"]) - date(1970, 1, 1)).days for r in made]
        amounts = [int(Decimal(r["valor"]) * 100) for r in made]
        columns = {"date": [day * DAY for day in days], "type": [r["tipo"] for r in made], "amount": amounts}
        return pa.table(columns | {"read_id": [read_id] * len(made)})

    history, rules = profile.SCHEMA.empty_table(), quality.QualityRules(**rules)
    for number, read in enumerate(reads, 1):
        history = profile.with_rows(history, table(read, number), number)
    if not quality.is_long(history, rules):
        return None
    return stage._findings(quality.checks(table(batch), history, rules))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (
            "larger",
            r"o valor típico de compra é [6-9]\.\d{3},\d\d, e o esperado é de [67]\d,\d\d a [89]\d,\d\d",
        ),
        ("smaller", r"o valor típico de compra é 0,[6-9]\d, e o esperado é de"),
        ("flipped", "100% dos valores de compra são negativos, e o esperado é 0%"),
        (
            "swapped",
            r"parecem trocados: o lote tem [67]\d% de pagamento .* o histórico tem [23]\d% de pagamento",
        ),
    ],
)
def test_each_fault_is_found_with_the_figures_seen_and_expected(fault, words):
    assert re.search(words, finding(spoilt(fault, APRIL), HISTORY))


def test_flipped_signs_are_found_where_both_signs_are_usual():
    def signed(made, negative):
        return [r | {"tipo": "compra", "valor": "-" * (r["tipo"] == negative) + r["valor"]} for r in made]

    history, batch = signed(rows(1000, 0, 90, 0.45), "pagamento"), rows(300, 92, payments=0.45)
    assert not finding(signed(batch, "pagamento"), history)
    assert "sinais parecem invertidos" in finding(signed(batch, "compra"), history)


def fees(day):
    return [r | {"valor": "0.90"} for r in rows(400, day, 1, payments=0)]


@pytest.mark.parametrize(
    ("batch", "reads"),
    [
        pytest.param(spoilt("larger", APRIL[:99]), [HISTORY], id="a small batch"),
        pytest.param(spoilt("larger", APRIL), [HISTORY[:900]], id="few rows of history"),
        pytest.param(spoilt("larger", APRIL), [rows(2000, 60, 30)], id="one month of history"),
        pytest.param(spoilt("larger", APRIL[:12]) + APRIL[12:], [HISTORY], id="a few huge rows"),
        pytest.param(rows(3000, 92, size=3, payments=0.6), [HISTORY], id="a busy month"),
        pytest.param(fees(119), [HISTORY + fees(30) + fees(58)], id="a month end"),
        pytest.param(fees(30), [rows(120, day, 1) for day in range(20, 29)], id="the first month end"),
        pytest.param(rows(200, 92, payments=1), [HISTORY], id="payments alone, of their usual size"),
        pytest.param(
            spoilt("swapped", rows(200, 92, payments=0)),
            [HISTORY, spoilt("swapped", rows(100, 60, payments=0))],
            id="a batch of one type, like an earlier one",
        ),
        pytest.param(
            [r | {"tipo": "emprestimo"} for r in spoilt("larger", APRIL)], [HISTORY], id="a new type"
        ),
    ],
)
def test_what_is_normal_is_not_held(batch, reads):
    assert finding(batch, *reads) is None


def test_a_month_is_not_excused_by_the_month_ends_nor_a_young_history_of_many_reads_by_its_age():
    assert finding(spoilt("smaller", MAY), HISTORY, fees(30)[:40], fees(58)[:40])
    assert finding(spoilt("larger", rows(120, 12, 1)), *(rows(120, day, 1) for day in range(9)))


@settings(max_examples=3)
@given(st.integers(0, 1000), st.floats(0.1, 0.9), st.sampled_from([0.1, 1, 1000]))
def test_any_source_passes_its_like_and_holds_a_hundredfold(seed, payments, size):
    history, batch = (rows(*shape, payments, size, seed) for shape in ((1000, 0, 90), (100, 92, 5)))
    assert not finding(batch, history)
    assert finding(spoilt("larger", batch), history)


def test_a_profile_stays_small():
    days = range(2 * profile.KEPT_SLICES)
    events = pa.table({"date": [day * DAY for day in days], "read_id": days, "amount": [500] * len(days)})
    events = events.append_column("type", pa.repeat("compra", len(days)))
    history = profile.with_rows(profile.with_rows(profile.SCHEMA.empty_table(), events, 1), events[-1:], 2)
    assert (len(history), profile.extent(history)[0]) == (profile.KEPT_SLICES + 1, profile.KEPT_SLICES + 1)


def held_april(office):
    office.write("a.csv", *HISTORY)
    office.write("b.csv", *spoilt("larger", APRIL))
    return office.run(until="2025-05-01")


@pytest.mark.parametrize("new_store", ["postgresql"], indirect=True)
def test_a_held_read_posts_nothing_until_a_plain_replay_and_is_then_a_precedent(office):
    office.write("a.csv", *HISTORY)
    office.run(until="2025-04-01")
    result = held_april(office)
    assert (parts(result), office.balance()) == ({"retidos": 150}, total(HISTORY))
    assert result.checkpoints["arquivos"].date() == date(2025, 4, 2)
    (held,), (item,) = office.pending(), result.resumo_execucao.para_reprocessamento
    assert held.motivo.startswith("150 linhas novas em BRL, de 03/04/2025 a 22/04/2025, fogem do histórico")
    assert (item.idempotency_key, "--replace" in item.recomendacao_acao) == (held.id, False)
    with reading(load(Settings)) as connection:
        assert [hold[:2] for hold in monitoring.held(connection)] == [("arquivos", "b.csv")]

    assert parts(office.replay(held.id)) == {"aplicados": 150}
    assert (office.balance(), office.pending()) == (total(HISTORY) + 100 * total(APRIL), [])
    office.write("c.csv", *spoilt("larger", MAY))
    assert parts(office.run()) == {"aplicados": 600}


def test_a_plain_replay_leaves_what_would_double_money(desk):
    held_april(desk)
    desk.write("a.csv", *HISTORY[:500], *HISTORY[501:])
    desk.run()
    assert parts(desk.replay()) == {"aplicados": 150, "retidos": 999}
    assert [held.arquivo for held in desk.pending()] == ["a.csv"]


def test_a_replay_takes_the_corrected_file_and_not_the_held_one(desk):
    held_april(desk)
    desk.write("b.csv", *APRIL)
    assert parts(desk.replay()) == {"aplicados": 150}
    assert (desk.balance(), desk.pending()) == (total(HISTORY + APRIL), [])


def test_beside_a_corrected_copy_the_hold_would_double_money(desk):
    held_april(desk)
    desk.write("b corrigido.csv", *APRIL)
    assert parts(desk.run()) == {"aplicados": 150, "retidos": 150}
    assert parts(desk.replay()) == {"retidos": 150}
    (held,) = desk.pending()
    assert (held.id[0], "b corrigido.csv, já aplicado" in held.motivo) == ("h", True)


def test_a_file_with_a_list_of_clients_is_released_too(desk):
    def slips(made):
        return [r | {"cpf": "", "nosso_numero": "7"} for r in made]

    (desk.folder / "clientes.txt").write_text(f"nosso_numero,cpf\n7,{ANA}\n")
    desk.write("a.csv", *slips(HISTORY))
    desk.write("b.csv", *slips(spoilt("larger", APRIL)))
    assert parts(desk.run(file_source(clientes="clientes.txt"))) == {"aplicados": 1000, "retidos": 150}
    (desk.folder / "b.csv").touch()
    assert parts(desk.replay()) == {"aplicados": 150}


def test_a_discarded_file_is_never_posted(desk):
    held_april(desk)
    discard([desk.pending()[0].id], reason="em centavos")
    assert parts(desk.run()) == parts(desk.replay()) == {}
    assert (desk.balance(), desk.pending()) == (total(HISTORY), [])


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_cumulative_export_is_judged_by_its_new_rows_under_any_name(desk, name, monkeypatch):
    monkeypatch.setattr(stage, "SAMPLE_ROWS", 500)
    desk.write("a.csv", *HISTORY)
    desk.run()
    desk.write(name, *HISTORY, *spoilt("flipped", APRIL))
    assert parts(desk.run()) == {"retidos": 1150}
    assert desk.pending()[0].motivo.startswith("150 linhas novas")
    desk.write(name, *HISTORY, *APRIL)
    assert (parts(desk.run()), desk.pending()) == ({"aplicados": 150, "duplicados": 1000}, [])


def test_files_of_one_run_are_history_for_the_next_and_each_month_is_judged(desk):
    desk.write("1.csv", *HISTORY)
    desk.write("2.csv", *HISTORY, *spoilt("larger", APRIL), *MAY)
    assert parts(desk.run()) == {"aplicados": 1000, "retidos": 1750}
    assert "de 03/04/2025 a 22/04/2025" in desk.pending()[0].motivo


def test_later_rows_of_an_api_do_not_water_down_a_hold_and_a_discard_lets_the_api_move_on(desk, serve):
    def stamped(made):
        return [r | {"updated_at": f"{r['data']}T12:00:00Z"} for r in made]

    api, later = EventsApi(stamped(HISTORY), size=2000), rows(600, 100, 10)
    source = api_source(serve(api))
    desk.run(source, until="2025-04-01")
    api.rows += stamped(spoilt("larger", rows(120, 92, 2)))
    assert parts(desk.run(source, until="2025-04-06")) == {"retidos": 120}
    api.rows += stamped(later)
    assert parts(desk.run(source, until="2025-04-25")) == {"retidos": 720}
    discard([held.id for held in desk.pending()], reason="em centavos")
    result = desk.run(source, until="2025-04-25")
    assert (parts(result), result.ok) == ({"aplicados": 600, "ignorados": 120}, True)
    assert desk.balance() == total(HISTORY + later)


def test_the_profile_follows_the_records_for_each_currency(desk):
    def counted():
        with reading(load(Settings)) as connection:
            found = profiles.of_source(connection, "arquivos")
        return {currency: profile.extent(history)[0] for currency, history in found.items()}

    desk.write("a.csv", *APRIL, row(moeda="USD"), row("0"), row("5", status="pendente"))
    desk.run()
    assert counted() == {"BRL": 150, "USD": 1}
    desk.write("b.csv", *(r | {"status": "cancelado"} for r in APRIL[:40]))
    desk.run()
    assert counted() == {"BRL": 110, "USD": 1}


def test_the_gate_has_settings_and_nothing_to_do_when_nothing_is_new(desk, monkeypatch):
    assert not finding(spoilt("larger", APRIL), HISTORY, amount_factor=500)
    monkeypatch.setenv("LASTRO_QUALITY_ENABLED", "false")
    assert parts(held_april(desk)) == {"aplicados": 1150}
    monkeypatch.setenv("LASTRO_QUALITY_ENABLED", "true")
    monkeypatch.setattr("data_contracts.suites.broken_bounds", pytest.fail)
    desk.write("c.csv", *HISTORY[::-1])
    assert parts(desk.run()) == {"duplicados": 1000}
    monkeypatch.setenv("LASTRO_QUALITY_AMOUNT_FACTOR", "1")
    desk.write("d.csv", row())
    with pytest.raises(UsageError, match="LASTRO_QUALITY_AMOUNT_FACTOR"):
        desk.run()


@pytest.mark.slow
@pytest.mark.parametrize("cumulative", [False, True])
def test_no_month_of_berka_is_held_and_each_is_when_spoilt(desk, shared, cumulative):
    folder = shared / "data" / "credit" / "berka"
    (source,) = json.loads((folder / "fontes.json").read_text())["fontes"]
    with (folder / source["endpoint_ou_url"]).open() as file:
        every = list(csv.DictReader(file, delimiter=";"))
    source, so_far = source | file_source(name="berka"), []
    faults = [
        lambda r: r | {"amount": Decimal(r["amount"]) * 100},
        lambda r: r | {"amount": f"{Decimal(r['amount']) / 100:.2f}"},
        lambda r: r | {"amount": -Decimal(r["amount"])},
        lambda r: r | {"type": "VYDAJ" if r["type"] == "PRIJEM" else "PRIJEM"},
    ]

    def run(month, new, **options):
        with (desk.folder / f"{'all' if cumulative else month}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, every[0])
            writer.writeheader()
            writer.writerows(so_far * cumulative + new)
        return parts(desk.run(source, **options))

    for month, group in groupby(every, lambda r: r["date"][:4]):
        new = list(group)
        for fault in faults if month >= "9304" else ():
            assert list(run(month, list(map(fault, new)), dry_run=True)) == ["retidos"], month
        assert run(month, new)["aplicados"] == len(new)
        so_far += new
    assert (len(so_far), desk.pending()) == (49_102, [])
