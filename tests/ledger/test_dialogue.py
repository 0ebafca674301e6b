import pytest

from tests.support.ledger import Chat


@pytest.mark.parametrize(
    ("texts", "booked"),
    [
        (["paguei a internet dia 10", "110"], "110.00 despesa Contas 2026-03-10 1"),
        (["paguei a internet dia 10", "foi 110"], "110.00 despesa Contas 2026-03-10 1"),
        (["mercado deu cento e pouco", "118,40"], "118.40 despesa Alimentação 2026-03-18 1"),
        (["paguei 20 dólares de assinatura", "112 reais"], "112.00 despesa Assinaturas 2026-03-18 1"),
        (["gastei 85 no dentista um dia desses", "sexta"], "85.00 despesa Saúde 2026-03-13 1"),
        (["gastei 85 no dentista mês passado", "dia 5"], "85.00 despesa Saúde 2026-02-05 1"),
        (["gastei 85 no dentista semana passada", "segunda"], "85.00 despesa Saúde 2026-03-09 1"),
        (["uber 30 em 31/02", "28/02"], "30.00 despesa Transporte 2026-02-28 1"),
        (["geladeira 3000 parcelado", "10"], "3000.00 despesa Moradia 2026-03-18 10"),
        (["comprei um celular", "10x de 150"], "1500.00 despesa Eletrônicos 2026-03-18 10"),
        (["recebi 400", "freela"], "400.00 receita Freelance 2026-03-18 1"),
        (["recebi 400", "outros"], "400.00 receita Outras receitas 2026-03-18 1"),
        (["recebi 400", "aluguel"], "400.00 receita Investimentos 2026-03-18 1"),
        (["gastei 400", "outros"], "400.00 despesa Outros 2026-03-18 1"),
        (["R$ 48,00", "farmácia, ontem"], "48.00 despesa Saúde 2026-03-17 1"),
        (["gastei 50", "na verdade foi 55", "bar"], "55.00 despesa Lazer 2026-03-18 1"),
        (["padaria 45.000", "não", "45"], "45.00 despesa Alimentação 2026-03-18 1"),
        (["padaria 45.000", "não, foi 45"], "45.00 despesa Alimentação 2026-03-18 1"),
        (["padaria 45.000", "45.000"], "45000.00 despesa Alimentação 2026-03-18 1"),
        (["gastei 45.000", "padaria", "sim"], "45000.00 despesa Alimentação 2026-03-18 1"),
        (["2 pizzas de 45", "cada"], "90.00 despesa Alimentação 2026-03-18 1"),
        (["2 pizzas de 45", "no total"], "45.00 despesa Alimentação 2026-03-18 1"),
        (["gastei 300 entre roupa e remédio", "a segunda"], "300.00 despesa Saúde 2026-03-18 1"),
        (["acho que gastei 50 no bar", "sim, mas foi 60"], "60.00 despesa Lazer 2026-03-18 1"),
        (["o aluguel da minha irmã foi 900", "eu que paguei"], "900.00 despesa Moradia 2026-03-18 1"),
        (["fiz 200 de uber", "despesa"], "200.00 despesa Transporte 2026-03-18 1"),
        (["fiz 200 de uber", "freela"], "200.00 receita Freelance 2026-03-18 1"),
        (["gastei 80 ontem", "80 no bar"], "80.00 despesa Lazer 2026-03-17 1"),
        (["paguei o dentista ontem", "dentista 200"], "200.00 despesa Saúde 2026-03-17 1"),
        (["paguei o dentista", *["um momento, vou ver"] * 3, "200"], "200.00 despesa Saúde 2026-03-18 1"),
        (["gastei 30", "oi", "ração"], "30.00 despesa Pets 2026-03-18 1"),
        (["dois paus no notebook", "2 mil"], "2000.00 despesa Eletrônicos 2026-03-18 1"),
        (["gastei 30", "era a ração"], "30.00 despesa Pets 2026-03-18 1"),
        (["gastei 50", "sim", "asdfgh", "lazer"], "50.00 despesa Lazer 2026-03-18 1"),
    ],
)
def test_answers_complete_a_draft(ana, texts, booked):
    assert ana.results(*texts) == ["perguntar"] * (len(texts) - 1) + ["registrar"]
    assert ana.booked("valor", "tipo", "categoria", "data", "parcelas") == [booked]


def test_an_answer_never_turns_income_into_spending_unasked(ana):
    assert ana.results("recebi 400", "padaria") == ["perguntar", "perguntar"]
    assert ana.entries() == []


def test_the_fourth_question_is_not_asked(ana):
    replies = [ana.say(text) for text in ("gastei 50", "zzzz", "zzzz", "zzzz")]
    assert [reply.resultado for reply in replies] == ["perguntar"] * 3 + ["cancelar"]
    assert "Alimentação, Transporte" in replies[1].mensagem
    assert ("reformular" in replies[3].mensagem, replies[3].dialogo_ativo, ana.entries()) == (True, False, [])


@pytest.mark.parametrize("text", ["Esquece", "deixa pra lá", "desfaz"])
def test_giving_up_drops_the_draft_and_no_entry(ana, text):
    assert ana.results("uber 20", "gastei 50", text, "bar") == [
        "registrar",
        "perguntar",
        "cancelar",
        "perguntar",
    ]
    assert ana.booked() == ["20.00 Transporte"]


def test_an_answer_may_bring_another_entry(ana):
    ana.results("paguei a água ontem", "70, e também gastei 20 de uber")
    assert ana.booked("valor", "categoria", "data") == [
        "70.00 Contas 2026-03-17",
        "20.00 Transporte 2026-03-18",
    ]


def test_a_complete_entry_is_not_an_answer(ana):
    ana.say("paguei a internet dia 10")
    reply = ana.say("uber 20")
    assert ("não foi registrado" in reply.mensagem, reply.dialogo_ativo) == (True, False)
    assert ana.booked("valor", "categoria", "data") == ["20.00 Transporte 2026-03-18"]


def test_the_entries_of_a_message_wait_for_each_other(anywhere):
    asked = anywhere.say("uber 20 e 35 no zequinha")
    assert ("zequinha" in asked.mensagem, anywhere.entries()) == (True, [])
    assert len(anywhere.say("bar").lancamentos) == 2
    assert anywhere.booked() == ["20.00 Transporte", "35.00 Lazer"]


def test_a_question_belongs_to_its_user_and_session(anywhere):
    anywhere.say("gastei 50")
    assert [Chat(session="web").say("bar").resultado, Chat("bia").say("bar").resultado] == ["perguntar"] * 2
    assert anywhere.say("bar").resultado == "registrar"
    assert Chat("bia").entries() == []


def test_a_late_answer_neither_writes_nor_corrects(ana):
    ana.results("uber 20", "paguei a internet")
    assert "expirou" in ana.say("foi 110", at="2026-03-18T12:31:00").mensagem
    assert ana.booked() == ["20.00 Transporte"]


def test_a_question_asked_again_gets_a_new_life(ana):
    ana.say("paguei a internet")
    ana.say("paguei a internet", at="2026-03-18T15:00:00")
    assert ana.say("110", at="2026-03-18T15:29:00").resultado == "registrar"


@pytest.mark.parametrize("text", ["", " \n\t", "\0", "uber 20 " * 300, "\ud800"], ids=repr)
def test_an_empty_or_huge_message_writes_nothing_and_leaves_the_question_open(ana, text):
    ana.say("gastei 50")
    reply = ana.say(text)
    assert (reply.resultado, reply.dialogo_ativo, len(reply.mensagem) < 120) == ("recusar", True, True)
    assert ana.entries() == []


def test_too_many_entries_in_a_message_are_refused_whole(ana):
    assert ("até 30" in ana.say("uber 20, " * 31).mensagem, ana.entries()) == (True, [])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("uber 20", "data de hoje, 18/03/2026"),
        ("uber 20 sexta", "sexta, 13/03/2026"),
        ("celular 10x de 89,90 no cartão", "em 10x de R$ 89,90, no crédito"),
        ("celular 10x de 89,90 no cartão", "soma das parcelas; cartão de crédito"),
        ("tênis 100 em 3x", "3x (1 de R$ 33,34 e 2 de R$ 33,33)"),
        ("3 marmitas de 22 cada", "quantidade vezes o preço"),
        ("gastei uns 50 no mercado", "valor aproximado"),
        ("luz de dezembro 180", "referente a 12/2025"),
        ("mercado 80 no cartão", "sem forma de pagamento"),
        ("paguei a fatura do cartão, 1.200", "Não conta como despesa"),
    ],
)
def test_the_confirmation_shows_what_was_assumed(ana, text, shown):
    assert shown in ana.say(text).mensagem


def test_the_day_is_the_users(ana, monkeypatch):
    ana.say("uber 1,11", at="2026-03-19T02:30:00Z")
    ana.say("uber 2,22", at="2026-03-19T02:30:00Z", zone="Europe/Lisbon")
    monkeypatch.setenv("LASTRO_LEDGER_ZONE", "America/Manaus")
    ana.say("uber 3,33", at="2026-03-19T03:30:00Z")
    assert ana.booked("valor", "data") == ["1.11 2026-03-18", "3.33 2026-03-18", "2.22 2026-03-19"]


@pytest.mark.parametrize(
    ("period", "answers", "day"),
    [
        ("em janeiro", ["dia 5"], "2026-01-05"),
        ("em dezembro", ["20"], "2025-12-20"),
        ("mês retrasado", ["dia 31"], "2026-01-31"),
        ("mês passado", ["dia 30", "dia 3"], "2026-02-03"),
        ("mês passado", ["sexta", "6"], "2026-02-06"),
        ("mês passado", ["na verdade foi ontem"], "2026-03-17"),
        ("semana retrasada", ["terça"], "2026-03-03"),
    ],
)
def test_a_day_falls_within_the_period_that_was_said(ana, period, answers, day):
    ana.results(f"gastei 85 no dentista {period}", *answers)
    assert ana.booked("data") == [day]


@pytest.mark.parametrize(
    "key",
    [
        "529.982.247-25",
        "52998224725",
        "11.222.333/0001-81",
        "(11) 98765-4321",
        "11 98765-4321",
        "+5511987654321",
        "987654321",
        "4111 1111 1111 1111",
        "ze77@example.com",
        "123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_an_identifier_is_no_amount_and_is_not_quoted(ana, key):
    assert ana.say(f"paguei o aluguel pro {key}").mensagem == "Qual foi o valor?"
    asked = ana.say(f"uber 20 e 35 pro zequinha {key}").mensagem
    assert ("zequinha" in asked, key[4:7] in asked, ana.say("bar").resultado) == (True, False, "registrar")
    assert ana.booked("valor") == ["20.00", "35.00"]
