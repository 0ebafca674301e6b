import pytest

from flows.triage import triage
from lastro.core.settings import Settings, load
from lastro.ledger import request
from tests.support.ledger import NOW, Chat

MESSAGES = {
    "ledger": [
        "uber 20",
        "vivo 89,90",
        "netflix",
        "magalu 200",
        "recebi 42 de dividendos da PETR4",
        "desfaz",
        "era 54",
        "bom dia",
        "asdfgh",
        "",
        "quanto gastei de gasolina ontem",
        "quanto gastei na magalu?",
        "faça uma análise das minhas finanças",
        "amanhã vou pagar 1300 de aluguel",
        "open bar 150 ontem",
        "abrir firma no cartório 25 reais",
        "troca da tela 400",
        "paguei no site da latam 1200",
        "tesouro direto 300",
        "quanto tem na conta?",
        "qual foi o último lançamento?",
        "qual o saldo do cliente João?",
        "o CPF 529.982.247-25 está negativado?",
        "quanto veio a fatura do nubank?",
        "o João já me pagou?",
        "quem é você?",
        "hoje foi um dia ruim",
    ],
    "research": [
        "petr4",
        "dólar hoje",
        "dividendos do itaú",
        "A Petrobras caiu 3% ontem, por quê?",
        "o que é um FII?",
        "como está o mercado hoje?",
        "notícias sobre o mercado",
        "pesquise a cotação da VALE3",
        "abra a cotação da PETR4",
        "busque o site de RI da Ambev",
        "o dólar passou de 5,50",
        "série histórica vale3 2024",
        "eu posso investir em BDR?",
        "melhores FIIs de logística",
        "você sabe o que é come-cotas?",
        "impacto da reforma tributária nas empresas",
    ],
    "browser": [
        "Abra o Google",
        "digite 123 no campo valor",
        "tire um print",
        "abra o portal e faça mágica",
        "pode abrir o site da receita?",
        "acessa o site do itaú",
        "pesquise a cotação do dólar no google",
        "role a página para baixo",
        "coloque 150,00 no campo valor",
        "marque a caixa aceito os termos",
        "baixe o relatório",
        "feche a aba",
        "qual o título da página?",
    ],
}


def route(text):
    return triage(load(Settings), request.message(text, "ana", "phone", at=NOW))


@pytest.mark.parametrize("flow", MESSAGES)
def test_a_message_goes_to_its_flow(flow):
    assert [text for text in MESSAGES[flow] if route(text).flow != flow] == []


def test_an_open_dialogue_comes_first_but_takes_no_command_for_an_answer():
    Chat().say("paguei a luz")
    assert [route(text).flow for text in ("123", "digite 123 no campo valor")] == ["ledger", "browser"]
    Chat().say("esquece")
    Chat().say("gastei 50")
    assert {route(text).flow for text in ("no site da amazon", "como assim?", "por quê?")} == {"ledger"}
    assert (route("itaú").flow, route("quanto tá o dólar?").ends_dialogue) == ("ledger", True)
