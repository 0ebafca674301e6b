from datetime import date
from json import loads
from pathlib import Path

import pytest

from data_contracts.ledger_reading import Duvida
from lastro.core.text import unaccented
from lastro.ledger.language import read
from lastro.ledger.model import Category

TODAY = date(2026, 3, 18)
FIELDS = ("valor", "tipo", "categoria", "data", "forma_pagamento", "parcelas")


def outcome(text):
    reading = read(text, TODAY)
    if reading.intencao != "lancar":
        return reading.intencao, []
    if any(draft.duvidas for draft in reading.rascunhos):
        return "perguntar", []
    return "registrar", [[str(getattr(draft, name) or "-") for name in FIELDS] for draft in reading.rascunhos]


def labelled():
    lines = (Path(__file__).parent / "messages.tsv").read_text(encoding="utf-8").splitlines()
    rows = ([*line.split("\t"), ""] for line in lines if line and not line.startswith("#"))
    return {
        row[0].replace("\\n", "\n"): (row[1], [entry.split("|") for entry in row[2].split("; ") if entry])
        for row in rows
    }


def shown(draft, *fields):
    """The fields that are set, and then the doubts."""
    values = [str(value) for name in fields if (value := getattr(draft, name))]
    return " ".join(values + [f"{doubt.campo}:{doubt.motivo}" for doubt in draft.duvidas])


def assert_drafts(expected, *fields):
    found = {text: "; ".join(shown(d, *fields) for d in read(text, TODAY).rascunhos) for text in expected}
    assert found == expected


def asked(*fields):
    return [Duvida(campo=campo, motivo="ausente") for campo in fields]


def test_the_sample(shared):
    cases = map(loads, (shared / "data/ledger/messages.jsonl").read_text(encoding="utf-8").splitlines())
    expected = {
        case["texto"]: (
            case["resultado"],
            [[str(e[name] or "-") for name in FIELDS] for e in case["lancamentos"]],
        )
        for case in cases
    }
    assert {text: outcome(text) for text in expected} == expected


def test_the_development_set():
    expected = labelled()
    assert {text: outcome(text) for text in expected} == expected


def test_case_and_accents_do_not_matter():
    assert [text for text in labelled() if outcome(unaccented(text).upper()) != outcome(text)] == []


def test_amounts():
    assert_drafts(
        {
            "aluguel 2.000": "2000.00",
            "salário de 10 mil": "10000.00",
            "mercado 1,234.56": "1234.56",
            "R$ 1 200,00 aluguel": "1200.00",
            "mercado 50$": "50.00",
            "pão 12 e 50": "12.50",
            "12 reais e 50 de pão": "12.50",
            "paguei trinta e cinco e noventa de uber": "35.90",
            "50 centavos de bala": "0.50",
            "cinquentinha de gasolina": "50.00",
            "um barão de aluguel": "1000.00",
            "2 mil e 500 de aluguel": "2500.00",
            "mil e meio de aluguel": "1500.00",
            "30 litros de gasolina a 5,89": "176.70",
            "100 de gasolina a 5,89 o litro": "100.00",
            "pizza 50 + 8 de entrega": "58.00",
            "jantar 80 + 10%": "88.00",
            "jantar 200 dividido por 4": "50.00",
            "jantar deu 200, minha parte foi 50": "50.00",
            "almoço 38, paguei com 50, troco 12": "38.00",
            "tênis de 300 por 250": "250.00",
            "dois e meio de pão": "2.50",
            "almoço 25 x 2": "50.00",
            "mercado 200, sendo 50 de carne": "200.00",
            "mercado 60 e uber 40, total 100": "60.00; 40.00",
            "mercado 60 e uber 40, total 110": "60.00; valor:ambiguo",
            "gastei 100 no total: 60 de mercado e 40 de uber": "60.00; 40.00",
            "uber 20 na verdade 25": "25.00",
            "o tênis era 300, paguei 200": "200.00",
            "paguei 20 dólares de assinatura, deu 112 reais": "112.00",
        },
        "valor",
    )


def test_numbers_that_are_not_prices():
    assert_drafts(
        {
            "dia 9 deixei 41 na drogaria": "41.00",
            "3 coxinhas por 21": "21.00",
            "2x cerveja 24": "24.00",
            "parcela 3/10 do sofá 200": "200.00",
            "ipva 2026 1200": "1200.00",
            "recebi o 13º 2500": "2500.00",
            "galaxy s23 3000": "3000.00",
            'tv 55" 4k 2300': "2300.00",
            "almoço pra 2 90": "90.00",
            "almoço 12:30 35": "35.00",
            "gastei 20 no 99": "20.00",
            "paguei 99 de internet": "99.00",
            "comprei um iphone 15": "valor:ausente",
            "comprei 1 pizza": "valor:ausente",
            "paguei o ipva de 2026": "valor:ausente",
            "paguei o aluguel do apto 302": "valor:ausente",
        },
        "valor",
    )


def test_an_unsure_amount_is_a_doubt():
    assert_drafts(
        {
            "torrei oitenta": "80.00 categoria:ausente",
            "mercado 50 60": "valor:ambiguo",
            "tv 5x de 100, total 600": "valor:ambiguo",
            "comprei 2 pizzas de 45": "valor:ambiguo",
            "tênis 200 com 10% de desconto": "valor:ambiguo",
            "rachei a pizza de 80 com 2 amigos": "valor:ambiguo",
            "mercado entre 40 e 50": "valor:vago",
            "gastei quase 100 no bar": "valor:vago",
            "US$ 20 de assinatura": "valor:moeda",
            "gastei 1oo no mercado": "valor:impossivel",
            "vendi por 300 o tênis que comprei por 500": "valor:ambiguo",
            "a conta do bar deu 120, a gente dividiu": "valor:ambiguo",
            "uber 0": "valor:impossivel",
            "gasolina 5,899": "valor:impossivel",
            "uber " + "9" * 500: "valor:impossivel",
            "aluguel 2 milhões": "2000000.00 valor:implausivel",
        },
        "valor",
    )


def test_instalments():
    assert_drafts(
        {
            "notebook em doze parcelas de cem": "1200.00 12",
            "sofá 10x150": "1500.00 10",
            "tv em 10x, 200 por mês": "2000.00 10",
            "tv 2000 em 10 meses": "2000.00 10",
            "tv 12x 2400": "12 valor:ambiguo",
            "celular 1200, parcelei em 10": "1200.00 10",
            "tênis no cartão em 3x, 300": "300.00 3 credito",
            "tênis 100, 3x de 33,33": "100.00 3",
            "paguei 2 parcelas de 200 do sofá": "400.00 1",
            "geladeira entrada de 500 + 10x de 150": "500.00 1; 1500.00 10",
            "tv parcelada 2000": "2000.00 parcelas:ausente",
            "tv 2000 em 500x": "2000.00 parcelas:impossivel",
        },
        "valor",
        "parcelas",
        "forma_pagamento",
    )


def test_dates():
    assert_drafts(
        {
            "seg uber 20": "2026-03-16",
            "quarta passada uber 20": "2026-03-11",
            "dia 31 bar 50": "2026-01-31",
            "há 3 dias bar 50": "2026-03-15",
            "no natal gastei 200 com presentes": "2025-12-25",
            "comprei no sábado, dia 14, um tênis de 200": "2026-03-14",
            "presente de natal 100": "2026-03-18",
            "segunda via do rg 50": "2026-03-18",
            "ingresso pra sábado 80": "2026-03-18",
            "paguei a luz 180 que vencia dia 10": "2026-03-18",
            "Paguei a conta de luz de dezembro, R$ 180": "2026-03-18 2025-12",
            "aluguel de abril 1500": "2026-03-18 2026-04",
            "em dezembro gastei 180 de luz": "data:vago",
            "semana passada bar 50": "data:vago",
            "ontem ia cozinhar mas pedi um ifood de 40": "2026-03-17",
            "paguei hoje os 50 do almoço de ontem": "2026-03-18",
            "comprei por 200 a passagem do dia 25": "2026-03-18",
            "almoço de domingo 80": "2026-03-15",
            "na 6ª bar 50": "2026-03-13",
            "fevereiro gastei 200 no mercado": "data:vago",
            "salário 3000 no quinto dia útil": "data:vago",
            "bar 50 não lembro quando": "data:vago",
            "a 2 dias gastei 50 no bar": "2026-03-16",
            "bar 50 no primeiro dia do mês": "2026-03-01",
            "bar 45 dia 10.03": "2026-03-10",
            "sexta dia 14 bar 50": "2026-03-14 data:proposto",
            "ontem, dia 3, bar 50": "data:ambiguo",
            "bar 50 em 31/02": "data:impossivel",
            "bar 50 em 01/01/2020": "2020-01-01 data:implausivel",
        },
        "data",
        "competencia",
    )


def test_types():
    assert_drafts(
        {
            "pingou 700 do freela": "receita",
            "cliente pagou 500 do freela": "receita",
            "caiu 44,90 da netflix no cartão": "despesa",
            "investi 900 num curso": "despesa",
            "fatura da vivo 89": "despesa",
            "usei o salário pra pagar 100 de luz": "despesa",
            "rendeu 12 na poupança": "receita",
            "paguei a fatura do cartão 1200": "transferencia",
            "transferi 500 pra poupança": "transferencia",
            "passei 300 do itaú pro nubank": "transferencia",
            "saquei 200": "transferencia",
            "transferi 100 pro João": "despesa categoria:ausente",
            "vendi a bike por 500 e o celular por 900": "receita; receita",
            "recebi 700 de freela, uber 20": "receita; despesa",
        },
        "tipo",
    )


def test_several_entries_share_what_was_said_once():
    assert_drafts(
        {
            "ontem:\nuber 20\nalmoço 35": "20.00 2026-03-17; 35.00 2026-03-17",
            "uber 20 e almoço 35 ontem": "20.00 2026-03-17; 35.00 2026-03-17",
            "uber 20 ontem, hoje 25": "20.00 2026-03-17; 25.00 2026-03-18",
            "1. uber 20 pix\n2. almoço 30": "20.00 2026-03-18 pix; 30.00 2026-03-18",
            "paguei 90 de luz e 80 de água no pix": "90.00 2026-03-18 pix; 80.00 2026-03-18 pix",
            "paguei a luz e comprei pão por 8": "2026-03-18 valor:ausente; 8.00 2026-03-18",
        },
        "valor",
        "data",
        "forma_pagamento",
    )


def test_only_what_surely_happened_is_complete():
    assert_drafts(
        {
            "paguei 50 de luz, amanhã pago 30 de água": "50.00",
            "gastei 50 no mercado e o joão gastou 30": "50.00",
            "chegou a conta de luz 180, já paguei": "180.00",
            "comprei o tênis que eu queria, 300": "300.00",
            "comprei tênis 300 mas devolvi": "300.00 fato:ambiguo",
            "paguei 100 de luz mas a água de 80 ainda não": "100.00",
            "paguei a luz, 100, falta a água, 80": "100.00",
            "remédio 40 que o médico pediu": "40.00",
            "achei um celular por 2000": "2000.00 fato:ambiguo",
            "acho que gastei 50 no mercado": "50.00 fato:ambiguo",
        },
        "valor",
    )


def test_refusals():
    expected = {
        "pergunta": ["gastei 50 no mercado?", "como está a PETR4", "como desfaz?"],
        "negacao": ["luz 180, ainda não paguei", "cancelei a netflix", "quase comprei um tênis de 300"],
        "plano": ["luz 180, vence amanhã", "sexta pago 100 de luz", "vou pagar 50 de luz e 30 de água"],
        "hipotese": ["to querendo um celular de 2000", "se der certo recebo 500"],
        "terceiro": ["meu pai trocou o pneu por 400", "almoço deu 80 mas meu chefe pagou"],
        "conversa": [
            "o aluguel é de 1500",
            "abra o Google",
            "recebi a conta de luz, 180",
            "sobrou 200 do salário",
        ],
        "ininteligivel": ["", "asdfgh", "🐶", "\x00\x1b"],
    }
    wanted = {text: recusa for recusa, texts in expected.items() for text in texts}
    assert {text: read(text, TODAY).recusa for text in wanted} == wanted


def test_the_description_is_as_typed():
    assert_drafts(
        {
            "foi 35 conto de Pastel na feira ontem no pix": "Pastel na feira",
            "=SUM(A1) almoço 30": "=SUM(A1) almoço",
            "almoço 30 =1+1": "almoço =1+1",
            'almoço <b>"top"</b> 30': 'almoço <b>"top"</b>',
            "almoço\x1b bom 30": "almoço bom",
        },
        "descricao",
    )


def test_assumptions_are_listed():
    (draft,) = read("sábado tênis 3x de 100 no cartão", TODAY).rascunhos
    assert set(draft.suposicoes) == {"data_recente", "total_das_parcelas", "credito"}


def test_a_learned_rule_decides_the_category():
    (unknown,) = read("zorbex 40", TODAY).rascunhos
    (taught,) = read(
        "zorbex 40", TODAY, learned={unknown.estabelecimento: Category("despesa", "Pets")}
    ).rascunhos
    assert (unknown.categoria, taught.categoria, taught.suposicoes) == (
        None,
        "Pets",
        ["hoje", "regra_do_usuario"],
    )


@pytest.mark.parametrize(
    ("intent", "texts"),
    [
        ("sim", "ok|sim!|isso|pode|confirmo|s|👍|👍🏽|✅|sim, pode registrar"),
        ("nao", "não|n|👎|ainda não"),
        ("cancelar", "esquece|deixa pra lá|cancela|não precisa|não, esquece"),
        ("desfazer", "desfaz|desfazer|apaga o último|cancela o último lançamento|remove isso|errei, apaga"),
        ("recusar", "não apaga|remove tudo de março|apaga tudo|cancela a netflix|não cancela|apaga?|foi mal"),
        (
            "lancar",
            "foi 35 de pastel|troca de óleo 200|ops, gastei 20 de uber|era tarde, uber 30|tira gosto 30",
        ),
    ],
)
def test_intents(intent, texts):
    assert {text: read(text, TODAY).intencao for text in texts.split("|")} == dict.fromkeys(
        texts.split("|"), intent
    )


def test_an_undo_may_name_its_entry():
    assert read("desfaz o uber", TODAY).alvo == ["uber"]
    assert read("apaga o de 45", TODAY).alvo_valor == 45
    assert read("desfaz os dois", TODAY).alvo_todos


def test_a_cancellation_may_come_with_something_else():
    texts = ("Esquece isso, faça uma análise das minhas finanças", "esquece, uber 20")
    readings = [read(text, TODAY, expecting=asked("valor")) for text in texts]
    assert [(one.intencao, one.cancela) for one in readings] == [("recusar", True), ("lancar", True)]


def test_corrections():
    expected = {
        "era 54": "54.00",
        "na verdade foi 54": "54.00",
        "era 54 e não 45": "54.00",
        "corrige pra 54,90": "54.90",
        "não, foi ontem": "2026-03-17",
        "muda a data pra 5": "2026-03-05",
        "muda pra lazer": "despesa Lazer",
        "é lazer, não alimentação": "despesa Lazer",
        "troca a categoria para saúde": "despesa Saúde",
        "não foi no crédito, foi no débito": "debito",
        "era em 3x": "3",
        "era receita": "receita",
        "o uber era 25": "25.00 uber",
        "muda a descrição para Almoço de 20 anos": "Almoço de 20 anos",
        "muda pra xyz": "categoria:ausente",
        "tá errado": "",
    }
    readings = {text: read(text, TODAY) for text in expected}
    found = {
        text: " ".join([shown(one.ajuste, *FIELDS, "descricao"), *one.alvo]) for text, one in readings.items()
    }
    assert found == expected
    assert {reading.intencao for reading in readings.values()} == {"corrigir"}


def test_a_fragment_answers_with_only_what_it_states():
    expected = {
        ("categoria", "No supermercado, hoje"): "despesa Alimentação 2026-03-18",
        ("categoria", "outras receitas"): "receita Outras receitas",
        ("categoria", "comprei uma camisa"): "despesa Vestuário",
        ("categoria", "xablau"): "",
        ("valor", "uns... 45 reais"): "45.00",
        ("valor", "não, foi 54"): "54.00",
        ("valor", "10x de 50"): "500.00 10",
        ("parcelas", "12"): "12",
        ("parcelas", "uma"): "1",
        ("parcelas", "foi em uma vez"): "1",
        ("categoria", "show"): "despesa Lazer",
        ("parcelas", "em 12"): "12",
        ("parcelas", "à vista"): "1",
        ("data", "5"): "2026-03-05",
        ("data", "foi no 5"): "2026-03-05",
        ("data", "amanhã"): "data:impossivel",
        ("tipo", "gasto"): "despesa",
        ("tipo", "entrou"): "receita",
    }
    readings = {key: read(key[1], TODAY, expecting=asked(key[0])) for key in expected}
    assert {key: shown(reading.ajuste, *FIELDS) for key, reading in readings.items()} == expected
    assert {reading.intencao for reading in readings.values()} == {"responder"}


@pytest.mark.parametrize("text", ["uber 20", "comprei uma camisa", "gastei 30 no zorbex"])
def test_a_new_entry_is_not_an_answer(text):
    assert read(text, TODAY, expecting=asked("valor")).intencao == "lancar"
