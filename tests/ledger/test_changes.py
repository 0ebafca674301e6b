"""Undo, correction and what is learned."""

import pytest

from lastro.ledger import reports
from tests.support.ledger import Chat

FIELDS = ("valor", "tipo", "categoria", "data", "forma_pagamento", "parcelas")


@pytest.mark.parametrize(
    ("first", "changes", "booked"),
    [
        ("uber 45", ["era 54"], "54.00 despesa Transporte 2026-03-18 None 1"),
        ("uber 45", ["muda pra lazer"], "45.00 despesa Lazer 2026-03-18 None 1"),
        ("uber 45", ["foi ontem", "foi no pix"], "45.00 despesa Transporte 2026-03-17 pix 1"),
        ("uber 45", ["era 54.000", "sim"], "54000.00 despesa Transporte 2026-03-18 None 1"),
        ("uber 45", ["era 54.000", "esquece"], "45.00 despesa Transporte 2026-03-18 None 1"),
        ("uber 45", ["era receita", "freela"], "45.00 receita Freelance 2026-03-18 None 1"),
        ("uber 45", ["muda pra xyzw", "saúde"], "45.00 despesa Saúde 2026-03-18 None 1"),
        ("freela 45", ["muda pra outros"], "45.00 receita Outras receitas 2026-03-18 None 1"),
        ("tênis 300 em 3x", ["era 330"], "330.00 despesa Vestuário 2026-03-18 None 3"),
        ("tênis 300 em 3x", ["era em 4x"], "300.00 despesa Vestuário 2026-03-18 None 4"),
        ("tênis 3x de 100", ["era em 4x"], "400.00 despesa Vestuário 2026-03-18 None 4"),
        ("tênis 3x de 100", ["foi à vista"], "300.00 despesa Vestuário 2026-03-18 None 1"),
        ("tênis 3x de 100", ["era 110", "3x de 110"], "330.00 despesa Vestuário 2026-03-18 None 3"),
    ],
)
def test_a_correction_changes_the_entry_in_place(ana, first, changes, booked):
    (written,) = ana.say(first).lancamentos
    ana.results(*changes)
    assert ana.booked("id", *FIELDS) == [f"{written.id} {booked}"]


def test_an_entry_may_be_named(ana):
    ana.results("uber 20, padaria 8", "farmácia 45", "cinema 30", "o uber era 25", "apaga o de 45")
    assert ana.booked() == ["25.00 Transporte", "8.00 Alimentação", "30.00 Lazer"]
    assert ana.say("desfaz a gasolina").resultado == "recusar"
    assert len(ana.entries()) == 3


def test_undo_goes_back_one_at_a_time_and_only_through_ones_own(anywhere):
    anywhere.say("uber 20, padaria 8")
    Chat("bia").say("cinema 30")
    assert anywhere.say("desfaz").lancamentos[0].categoria == "Alimentação"
    assert anywhere.results("desfaz", "desfaz", "era 54") == ["desfazer", "recusar", "recusar"]
    assert (anywhere.entries(), Chat("bia").booked()) == ([], ["30.00 Lazer"])


def test_a_whole_message_may_be_undone(ana):
    ana.results("cinema 30", "uber 20, padaria 8", "desfaz os dois")
    assert ana.booked() == ["30.00 Lazer"]


def test_the_audit_log_keeps_both_sides(anywhere):
    anywhere.results("uber 45 pro cpf 529.982.247-25", "era 54", "desfaz")
    log = reports.audit("ana")
    sides = [
        (row.acao, row.antes and str(row.antes.valor), row.depois and str(row.depois.valor)) for row in log
    ]
    assert sides == [
        ("registrar", None, "45.00"),
        ("corrigir", "45.00", "54.00"),
        ("desfazer", "54.00", None),
    ]
    assert (len({row.id for row in log}), log[1].texto) == (1, "era 54")
    assert "529.982" not in "".join(row.model_dump_json() for row in log)


def test_a_corrected_category_is_that_users_rule(anywhere):
    anywhere.results("padaria do zé 20", "muda pra lazer")
    assert "você me ensinou" in anywhere.say("30 na Padaria do Ze").mensagem
    anywhere.say("padaria 5")
    Chat("bia").say("padaria do zé 20")
    assert anywhere.booked() == ["20.00 Lazer", "30.00 Lazer", "5.00 Alimentação"]
    assert Chat("bia").booked() == ["20.00 Alimentação"]


def test_an_answer_teaches_an_unknown_name_but_not_a_general_store(ana):
    assert ana.results("35 no kalunguinha", "bar", "40 no kalunguinha")[-1] == "registrar"
    assert ana.results("67 na shopee", "roupa", "70 na shopee")[-1] == "perguntar"


def test_a_correction_is_dropped_if_its_entry_changed_meanwhile(ana):
    ana.results("uber 45", "era 54.000")
    Chat(session="web").say("era 46")
    assert (ana.say("sim").resultado, ana.booked()) == ("cancelar", ["46.00 Transporte"])


def test_a_new_description_changes_nothing_else_and_teaches_nothing(ana):
    ana.results("padaria 20", "muda a descrição para Cinema com a Bia", "padaria 5")
    assert ana.booked("categoria", "descricao") == ["Alimentação Cinema com a Bia", "Alimentação padaria"]


@pytest.mark.parametrize(
    ("texts", "booked"),
    [
        ("uber 20|*25", "25.00 18 None"),
        ("uber 20|20 não, 25", "25.00 18 None"),
        ("uber 20|foi 10 a mais|30", "30.00 18 None"),
        ("uber 20|gastei 9|o uber era 25", "25.00 18 None"),
        ("uber 20|ano passado o uber era 12", "20.00 18 None"),
        ("uber 20|no pix", "20.00 18 pix"),
        ("uber 20|coloca no crédito", "20.00 18 credito"),
        ("uber 20|tá errado|25", "25.00 18 None"),
        ("uber 20|tá errado|a data|ontem", "20.00 17 None"),
        ("uber 20|muda o valor|25", "25.00 18 None"),
        ("uber 20|o valor tá errado, é 28", "28.00 18 None"),
        ("uber 20|muda pra ontem", "20.00 17 None"),
        ("uber 20|lancei errado, tira", ""),
        ("uber 20 ontem|uber 30|apaga o uber de ontem", "30.00 18 None"),
        ("uber 20 ontem|uber 30|o uber de ontem era 25", "25.00 17 None|30.00 18 None"),
        ("uber 20, almoço 30|foi tudo no pix", "20.00 18 pix|30.00 18 pix"),
        ("uber 20, almoço 30|os dois foram ontem", "20.00 17 None|30.00 17 None"),
        ("uber 20, almoço 30|apaga o primeiro", "30.00 18 None"),
        ("uber 20, almoço 30|o primeiro era 22", "22.00 18 None|30.00 18 None"),
        ("uber 20|almoço 30|apaga o primeiro", "20.00 18 None|30.00 18 None"),
        ("café 5|uber 20|almoço 30|apaga os dois últimos", "5.00 18 None"),
        ("uber 20|paguei no pix", "20.00 18 pix"),
        ("uber 20|almoço 30|o uber foi no débito", "20.00 18 debito|30.00 18 None"),
        ("uber 20|almoço 30|o almoço foi ontem", "30.00 17 None|20.00 18 None"),
        ("uber 20 ontem|o uber foi no pix|25", "20.00 17 None|25.00 18 pix"),
        ("uber 20|o uber foi 22", "20.00 18 None"),
        ("uber 20|o uber foi 22|sim", "22.00 18 None"),
        ("uber 20|o uber foi 22|é outro", "20.00 18 None|22.00 18 None"),
        ("uber 20|o uber foi 22|não", "20.00 18 None|22.00 18 None"),
        ("uber 20|o uber foi 22|esquece", "20.00 18 None"),
        ("uber 20|o almoço foi 22", "20.00 18 None|22.00 18 None"),
    ],
)
def test_ways_of_changing(ana, texts, booked):
    ana.results(*texts.split("|"))
    assert "|".join(f"{e.valor} {e.data.day} {e.forma_pagamento}" for e in ana.entries()) == booked


@pytest.mark.parametrize("text", ["isso é lazer", "isso é cinema", "categoria lazer", "lança como lazer"])
def test_ways_of_refiling(ana, text):
    ana.results("uber 20", text)
    assert ana.booked() == ["20.00 Lazer"]


@pytest.mark.parametrize("text", ["era uma vez um gato", "foi um belo almoço", "foi caro"])
def test_a_remark_changes_nothing(ana, text):
    ana.results("uber 20", text)
    assert ana.booked() == ["20.00 Transporte"]


def test_naming_another_thing_teaches_nothing(ana):
    ana.results("uber 20", "não era uber, era ifood", "uber 15")
    assert ana.booked("categoria", "descricao") == ["Alimentação ifood", "Transporte uber"]
