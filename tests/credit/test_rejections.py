"""A bad row is kept with its place and reason, until something brings it in."""

import gc
from decimal import Decimal

import pyarrow as pa
import pytest

from lastro.core.errors import ContractError, UsageError
from lastro.credit.discard import discard
from lastro.credit.parsing import rows as row_parser
from lastro.credit.parsing.cells import Parsed
from lastro.credit.stages.parse import gate
from tests.support.office import ANA, api_source, file_source, inline_source, parts, row
from tests.support.servers import EventsApi

pytestmark = pytest.mark.alternate_stores

GOOD = row("1")


def test_a_bad_row_is_kept_with_its_file_line_and_reason_while_the_rest_loads(office):
    office.write("a.csv", GOOD, row("19.99", tipo="saque"), row("2", tipo="saldo"))
    result = office.run(file_source(tipos={"Saldo": "ignorar"}))
    assert parts(result) == {"aplicados": 1, "rejeitados": 1, "ignorados": 1}
    assert result.conciliacao["arquivos"]["BRL"].lidos.valor == Decimal("22.99")
    (item,) = office.pending()
    assert (item.arquivo, item.linha, item.registro) == ("a.csv", 3, row("19.99", tipo="saque"))
    assert '"saque"' in item.motivo
    assert result.resumo_execucao.para_reprocessamento[0].idempotency_key == item.id
    assert office.run(file_source(tipos={"Saldo": "ignorar"})).ok
    assert office.pending() == [item]


@pytest.mark.parametrize("bad", [{"valor": "cem"}, {"data": "31/02/2025"}, {"cpf": "Ana"}, {"tipo": "?"}])
@pytest.mark.parametrize("name", ["a.csv", "corrigido.csv"])
def test_a_corrected_file_clears_its_rejection_under_any_name(desk, bad, name):
    desk.write("a.csv", GOOD, row() | bad)
    desk.run()
    desk.write(name, GOOD, row())
    assert parts(desk.run()) == {"aplicados": 1, "duplicados": 1}
    assert desk.pending() == []


@pytest.mark.parametrize("bad", [{"valor": "cem"}, {"data": "31/02/2025"}])
def test_the_next_export_does_not_clear_a_row_that_it_never_corrected(office, bad):
    office.write("a.csv", GOOD, row() | bad)
    office.run()
    office.write("a.csv", row("1", data="2026-01-01"), row(data="2026-01-01"))
    office.run()
    assert len(office.pending("rejeitado")) == 1


def test_a_corrected_mapping_brings_in_rows_that_the_api_no_longer_serves(office, serve):
    api = EventsApi([row(tipo="saque"), row(tipo="saque")])
    server = serve(api)
    for _ in range(2):
        assert parts(office.run(api_source(server))) == {"rejeitados": 2}
    assert len(office.pending()) == 2
    api.rows.clear()
    assert parts(office.run(api_source(server, tipos={"saque": "emprestimo"}))) == {"aplicados": 2}
    assert (office.balance(), office.pending()) == (200, [])


def test_an_api_row_corrected_under_its_reference_clears_the_rejection(office, serve):
    api = EventsApi([row("cem", ref="1", data="ontem")])
    server = serve(api)
    office.run(api_source(server))
    api.rows = [row(ref="1")]
    office.run(api_source(server))
    assert (office.balance(), office.pending()) == (100, [])


@pytest.mark.parametrize("file_is_gone", [False, True])
def test_replay_tries_rejected_rows_under_the_sources_file_as_it_is_now(office, file_is_gone):
    path = office.write("a.csv", GOOD, row(tipo="saque"))
    checkpoints = office.run().checkpoints
    if file_is_gone:
        path.unlink()
    assert parts(office.replay())["rejeitados"] == 1
    office.sources(file_source(tipos={"saque": "emprestimo"}))
    result = office.replay(office.pending()[0].id)
    assert (result.ok, result.checkpoints, office.balance(), office.pending()) == (True, checkpoints, 101, [])


def test_kept_rows_do_not_settle_by_themselves_what_their_file_left_ambiguous(desk):
    path = desk.write("a.csv", row("2.50"), row("1.500"), row("3,50", tipo="saque"))
    desk.run()
    path.unlink()
    assert parts(desk.run(file_source(tipos={"saque": "juros"}))) == {"aplicados": 1, "rejeitados": 1}
    assert parts(desk.run(file_source(separador_decimal=","))) == {"aplicados": 1}
    assert desk.balance() == 1506


def test_a_discarded_row_is_skipped_when_it_comes_again(office):
    office.run(inline_source([row("cem")]))
    assert len(discard(reason="a test row", kinds=["rejeitado"], source="inline").descartados) == 1
    assert parts(office.run(inline_source([GOOD, row("cem")]))) == {"aplicados": 1, "ignorados": 1}
    assert office.pending() == []


def test_an_unknown_id_discards_and_replays_nothing(office):
    office.run(inline_source([row("cem")]))
    (item,) = office.pending()
    with pytest.raises(UsageError, match="r-nope"):
        discard([item.id, "r-nope"], reason="typo")
    with pytest.raises(UsageError, match="r-nope"):
        office.replay("r-nope")
    assert office.pending() == [item]


def test_text_stays_text_in_the_store(office):
    text = 'x\'); DROP TABLE credit_events; --\n\\.\n"%s" :name \\N'
    office.run(
        inline_source(
            [row(cpf='o\'neil "%"', ref="a,b", descricao=text), row(text + "\0")], tipo_identificador="livre"
        )
    )
    assert office.balances() == {'o\'neil "%"': 100}
    assert office.pending()[0].registro["valor"] == text + "\0"


EVENT = {"client": ANA, "date": 0, "type": "compra", "amount": 1, "currency": "BRL", "status": "confirmado"}


@pytest.mark.parametrize(
    "wrong",
    [
        {"client": None},
        {"client": ""},
        {"date": 2**54},
        {"type": "saque"},
        {"amount": 0.5},
        {"amount": -(10**18)},
        {"currency": "REAL"},
        {"status": "talvez"},
    ],
)
def test_the_suite_stops_a_batch_with_one_wrong_event(wrong):
    gate(pa.Table.from_pylist([EVENT]))
    with pytest.raises(ContractError, match="expect_column"):
        gate(pa.Table.from_pylist([EVENT, EVENT | wrong]))


@pytest.mark.no_shortcuts
def test_a_batch_that_fails_the_suite_posts_nothing_and_holds_back_no_other_source(office, monkeypatch):
    def faulty(cells, beside_amount):
        return Parsed.of(pa.array([cell.as_py() or "BRL" for cell in cells]))

    monkeypatch.setattr(row_parser, "_currencies", faulty)  # a bug that lets a bad value through
    result = office.run(inline_source([GOOD, row(moeda="reais")], "a"), inline_source([row("7")], "b"))
    assert "expect_column_value_lengths_to_be_between(moeda)" in result.fontes_falhadas[0].motivo
    assert (list(result.checkpoints), office.balance()) == (["b"], 7)


def test_a_lone_file_does_not_bring_in_its_sources_rejections_under_the_defaults(office):
    office.run(inline_source([row(cpf="52998224700")], "loja", tipo_identificador="cpf_cnpj_estrito"))
    assert parts(office.run_file(office.write("a.csv", GOOD), source="loja")) == {"aplicados": 1}
    assert len(office.pending("rejeitado")) == 1


@pytest.mark.parametrize("reference", [{}, {"ref": "1"}])
def test_a_kept_row_is_still_separate_from_the_rows_that_it_came_with(office, serve, reference):
    api = EventsApi([row(tipo=label, **reference) for label in ("compra", "venda", "saque")])
    server = serve(api)
    office.run(api_source(server))
    api.rows.clear()
    labels = {"venda": "compra", "saque": "compra"} if not reference else {"venda": "juros", "saque": "multa"}
    office.run(api_source(server, tipos={"venda": labels["venda"]}))
    assert office.balance() == 200
    assert parts(office.run(api_source(server, tipos=labels))) == {"aplicados": 1}
    assert (office.balance(), office.pending()) == (300, [])


def test_the_purchase_does_not_clear_the_rejected_fee_that_shares_its_reference(office):
    office.write("a.csv", row("100", ref="1"), row("6", ref="1", tipo="iof exterior"))
    office.run()
    office.write("b.csv", row("100", ref="1"))
    office.run()
    assert [item.valor for item in office.pending()] == [6]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (row(updated_at="2025-12-02T10:00:00Z"), row(updated_at="2025-12-03T10:00:00Z", status="desfeito")),
        (row(status="confirmado"), row("cem", status="cancelado")),
    ],
)
def test_an_older_version_does_not_clear_the_rejection_of_a_newer(office, older, newer):
    office.write("a.csv", newer | {"ref": "1"})
    office.write("b.csv", older | {"ref": "1"})
    assert parts(office.run()) == {"aplicados": 1, "rejeitados": 1}
    assert [item.arquivo for item in office.pending()] == ["a.csv"]


def test_large_batches_do_not_pile_up_in_the_suite_where_garbage_is_seldom_collected():
    events, held = pa.Table.from_pylist([EVENT]), []
    gc.disable()
    try:
        for _ in range(4):
            gate(events.take([0] * 30_000))
            held.append(pa.total_allocated_bytes())
    finally:
        gc.enable()
    assert held[-1] - held[1] < 500_000
