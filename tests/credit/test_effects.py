"""What each type and status does to a record."""

from decimal import Decimal
from itertools import permutations

import pytest

from lastro.core.errors import StoreError
from tests.support.office import ANA, BIA, CAIO, file_source, parts, row

pytestmark = pytest.mark.alternate_stores

EFFECTS = {
    "pagamento": (-10, 10),
    "estorno_pagamento": (10, -10),
    **dict.fromkeys(["compra", "emprestimo", "juros", "multa", "tarifa"], (10, 0)),
    **dict.fromkeys(["estorno", "desconto"], (-10, 0)),
    **dict.fromkeys(["atraso", "vencimento", "renegociacao"], (0, 0)),
}


def limit(amount, day, **more):
    return row(amount, data=f"2025-12-0{day}", tipo="alteracao_limite", **more)


@pytest.mark.parametrize("sign", [1, -1])
def test_each_type_has_its_effect_and_a_negative_amount_reverses_it(office, sign):
    office.write("a.csv", *(row(str(10 * sign), cpf=kind, tipo=kind) for kind in EFFECTS))
    assert parts(office.run(file_source(tipo_identificador="livre"))) == {"aplicados": len(EFFECTS)}
    found = {r.identificador_cliente: (r.saldo * sign, r.total_pago * sign) for r in office.records()}
    assert found == EFFECTS


def test_marks_are_counted_and_need_no_amount(office):
    marks = (
        row("", tipo="atraso"),
        row("", tipo="atraso"),
        row("50", tipo="vencimento"),
        row("", tipo="acordo"),
    )
    office.write("a.csv", *marks)
    office.run()
    record = office.record()
    assert (record.atrasos, record.vencimentos, record.renegociacoes, record.saldo) == (2, 1, 1, 0)


def test_each_currency_has_its_own_record(office):
    office.write("a.csv", row("1"), row("2", moeda="usd"))
    result = office.run()
    assert [(record.moeda, record.saldo) for record in office.records()] == [("BRL", 1), ("USD", 2)]
    assert {currency: c.lidos.valor for currency, c in result.conciliacao["arquivos"].items()} == {
        "BRL": 1,
        "USD": 2,
    }


@pytest.mark.parametrize("days", list(permutations([1, 2, 3])))
def test_the_latest_limit_by_date_wins_whatever_the_order_of_arrival(office, days):
    changed = []
    for day in days:
        office.write(f"{day}.csv", limit(str(1000 * day), day))
        changed.append(office.run().resumo_execucao.atualizados == 1)
    assert office.record().limite == 3000
    assert changed == [day == max(days[: at + 1]) for at, day in enumerate(days)]


def test_cancelling_a_limit_change_brings_back_the_one_before(office):
    office.write("a.csv", limit("1000", 1, ref="1"), limit("2000", 2, ref="2"))
    office.run()
    office.write("b.csv", limit("2000", 2, ref="2", status="cancelado"))
    office.run()
    assert office.record().limite == 1000
    office.write("c.csv", limit("1000", 1, ref="1", status="cancelado"))
    office.run()
    assert office.record().limite is None


def test_only_a_confirmed_event_moves_money(office):
    office.write(
        "a.csv", row(status="Aprovado"), row(cpf=BIA, status="pendente"), row(cpf=CAIO, status="cancelada")
    )
    assert parts(office.run()) == {"aplicados": 1, "pendentes": 1, "ignorados": 1}
    assert office.balances() == {ANA: 100, CAIO: 0}


def test_an_old_small_event_is_applied_however_low_its_score(office):
    office.write("a.csv", row("0.01", data="1990-01-01", tipo="tarifa"))
    office.run()
    assert office.balance() == Decimal("0.01")


def test_amounts_past_the_precision_of_a_float_stay_exact(office):
    office.write("a.csv", row("90071992547409.93"), row("900719925474099.31"))
    result = office.run()
    assert (
        office.balance()
        == result.conciliacao["arquivos"]["BRL"].aplicados.valor
        == Decimal("990791918021509.24")
    )


@pytest.mark.parametrize("earlier", [0, 60])
def test_a_balance_past_64_bits_is_refused_and_stores_nothing(office, earlier):
    huge = row("999999999999999.00")
    office.write("a.csv", *[huge] * earlier)
    office.run()
    office.write("b.csv", *[huge] * 120)
    with pytest.raises(StoreError):
        office.run()
    assert office.balance() == earlier * 999999999999999
