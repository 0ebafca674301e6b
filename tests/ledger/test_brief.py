"""The brief's examples and dialogue, and the spec's cases to survive, through the store."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from data_contracts.ledger import MensagemLancamento

FIELDS = ("valor", "tipo", "categoria", "subcategoria", "data", "forma_pagamento", "parcelas", "competencia")


def test_the_four_examples(anywhere):
    results = anywhere.results(
        "Comprei R$ 250 no supermercado",
        "Recebi meu salário de R$ 5.000,00 hoje via PIX",
        "Comprei um celular de R$ 2.400 em 12x no cartão",
        "Paguei a conta de luz de dezembro, R$ 180",
    )
    assert results == ["registrar"] * 4
    assert anywhere.booked(*FIELDS) == [
        "250.00 despesa Alimentação Supermercado 2026-03-18 None 1 None",
        "5000.00 receita Salário None 2026-03-18 pix 1 None",
        "2400.00 despesa Eletrônicos Celular 2026-03-18 credito 12 None",
        "180.00 despesa Contas Energia 2026-03-18 None 1 2025-12",
    ]


def test_the_dialogue(anywhere):
    asked = anywhere.say("Gastei 450 reais")
    assert (asked.resultado, asked.dialogo_ativo, asked.lancamentos) == ("perguntar", True, [])
    assert (asked.mensagem, anywhere.entries()) == ("Em que você gastou os R$ 450,00?", [])
    done = anywhere.say("No supermercado, hoje")
    assert done.mensagem.startswith("Registrado! Despesa de R$ 450,00 em Supermercado hoje.")
    assert (done.dialogo_ativo, done.lancamentos) == (False, anywhere.entries())


def test_a_change_of_scope_ends_the_dialogue_and_is_handed_back(ana):
    ana.say("Gastei 450 reais")
    reply = ana.say("Esquece isso, faça uma análise das minhas finanças")
    assert (reply.resultado, reply.dialogo_ativo) == ("recusar", False)
    assert (ana.say("no supermercado").resultado, ana.entries()) == ("perguntar", [])


def test_the_request_takes_the_keys_of_the_brief():
    given = {"userId": "u", "sessionId": "s", "query_original": "oi", "diálogo_ativo": True}
    assert MensagemLancamento.model_validate(given).dialogo_ativo is True


@pytest.mark.parametrize(
    ("text", "booked"),
    [
        ("aluguel 2.000", "2000.00 despesa 1 2026-03-18"),
        ("salário de 10 mil", "10000.00 receita 1 2026-03-18"),
        ("notebook em doze parcelas de cem", "1200.00 despesa 12 2026-03-18"),
        ("dia 9 deixei 41 na drogaria", "41.00 despesa 1 2026-03-09"),
        ("3 coxinhas por 21", "21.00 despesa 1 2026-03-18"),
        ("pingou 700 do freela", "700.00 receita 1 2026-03-18"),
    ],
)
def test_a_case_to_survive(ana, text, booked):
    ana.say(text)
    assert ana.booked("valor", "tipo", "parcelas", "data") == [booked]


def test_slang_with_no_thing_asks_for_the_category(ana):
    assert (ana.say("torrei oitenta").mensagem, ana.entries()) == ("Em que você gastou os R$ 80,00?", [])


def test_undo_removes_the_last_typed_and_not_the_latest_dated(anywhere):
    anywhere.results("padaria 10", "farmácia 20 ontem")
    assert [entry.categoria for entry in anywhere.say("desfaz").lancamentos] == ["Saúde"]
    assert anywhere.booked() == ["10.00 Alimentação"]


def test_one_id_delivered_many_times_at_once_is_one_entry(anywhere):
    together = Barrier(6)

    def deliver(_):
        together.wait()
        return anywhere.say("uber 20", "m1")

    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(deliver, range(6)))
    assert replies == [replies[0]] * 6
    assert replies[0].lancamentos == anywhere.entries() != []


@pytest.mark.parametrize("yes", ["ok", "sim!", "👍", "👍🏽"])
def test_a_yes_confirms(ana, yes):
    assert ana.results("padaria 45.000", yes) == ["perguntar", "registrar"]
    assert ana.booked() == ["45000.00 Alimentação"]
