from datetime import date
from decimal import Decimal

import pytest

from data_contracts.research_plan import RequisicaoPesquisa, Setor
from lastro.research.language import analyse

TODAY = date(2026, 12, 23)


def ask(question, **fields):
    return analyse(RequisicaoPesquisa(objetivo=question, **fields), TODAY)


def test_a_fall_and_its_cause():
    analysis = ask(
        "A Petrobras caiu 3% ontem, por que isso aconteceu?",
        contexto="Usuário quer entender causa da queda para decidir se compra",
    )
    expected = {
        "entidades": ["PETR4"],
        "tipo_informacao": ["numerica", "qualitativa"],
        "intencao": ["validar_queda", "entender_causa"],
        "janela_temporal": "ontem",
        "keywords_criticas": ["caiu", "3%", "por que"],
        "consulta_qualitativa": "a petrobras caiu 3% ontem por que isso aconteceu",
    }
    assert analysis.model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(
    ("question", "metrics", "intentions"),
    [
        ("petr4", "preco", "obter_cotacao"),
        ("roe e pvp de itub4", "roe pvp", "obter_fundamentos"),
        ("quanto ta a weg e qual o p/l", "preco pl", "obter_cotacao obter_fundamentos"),
        ("quanto foi o lucro da weg", "lucro", "obter_fundamentos"),
        ("a receita da weg subiu 10%?", "receita", "obter_fundamentos"),
        ("quanto a vale pagou em 2024", "dividendos", "obter_dividendos"),
        ("historico de dividendos da vale", "dividendos", "obter_dividendos"),
        ("valor do dividendo da petr4", "dividendos", "obter_dividendos"),
        ("maxima e minima de 52 semanas da weg", "faixa_52_semanas", "obter_cotacao"),
        ("quanto a weg caiu?", "variacao", "obter_cotacao"),
        ("fechamento de ontem de bbdc4", "fechamento", "obter_historico"),
        ("serie historica vale3 2024", "historico", "obter_historico"),
        ("igpm acumulado do ano", "acumulado", "obter_indicador"),
        ("quem tem o maior roe, wege3 ou rent3", "roe", "obter_fundamentos comparar"),
        ("o dividendo da taee11 ta atrativo?", "dividendos", "obter_dividendos buscar_opiniao"),
        (
            "multiplos da weg",
            "pl pvp roe margem ev_ebitda dividend_yield",
            "obter_fundamentos obter_dividendos",
        ),
        ("riscos para os dividendos da vale", "", "entender_contexto"),
        ("noticias da weg e onde fica a sede", "", "buscar_noticias obter_fato"),
    ],
)
def test_metrics_and_intentions(question, metrics, intentions):
    analysis = ask(question)
    assert (analysis.metricas, analysis.intencao) == (metrics.split(), intentions.split())


@pytest.mark.parametrize(
    ("question", "direction", "percent"),
    [
        ("petr4 caiu 3% ontem?", "queda", "-3"),
        ("magalu derreteu, pq", "queda", None),
        ("o que explica a alta de 2,5% da prio", "alta", "2.5"),
        ("weg subiu quase 4 por cento hj", "alta", "4"),
        ("weg com 3% de queda, por que", "queda", "-3"),
        ("mglu3 -7% hj, o que houve", "queda", "-7"),
        ("a selic subiu para 15%?", "alta", None),
    ],
)
def test_a_stated_move(question, direction, percent):
    claim = ask(question).alegacao
    assert (claim.direcao, claim.variacao_percentual) == (direction, percent and Decimal(percent))


@pytest.mark.parametrize(
    "question",
    [
        "quanto a weg caiu?",
        "quanto a weg caiu e por que",
        "a weg subiu ou caiu?",
        "o lucro da weg caiu 10%?",
        "a weg vai cair 10%?",
        "por que a weg nao subiu",
        "como a alta do dolar afeta a suzano",
    ],
)
def test_no_stated_move(question):
    assert ask(question).alegacao is None


@pytest.mark.parametrize(
    ("question", "sector"),
    [
        (
            "Compare o P/L da Petrobras com a média do setor de petróleo",
            Setor(nome="petroleo", referencia="PETR4"),
        ),
        ("p/l medio dos bancos", Setor(nome="bancos", referencia="ITUB4")),
        ("roe da weg frente aos concorrentes", Setor()),
        ("compare a weg com os pares", Setor()),
    ],
)
def test_a_sector_comparison(question, sector):
    analysis = ask(question)
    assert (analysis.setor, analysis.tipo_informacao) == (sector, ["numerica", "qualitativa"])
    assert "comparar_setor" in analysis.intencao


@pytest.mark.parametrize(
    "question",
    ["o que acham do setor de saneamento", "qual o setor da weg", "compare o roe dos bancos itub4 e bbdc4"],
)
def test_no_sector_comparison(question):
    assert ask(question).setor is None


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("cotacao da empresa xpto", ["xpto"]),
        ("dividendos do fii abc", ["abc"]),
        ("preco da weg e da frobnitz", ["frobnitz"]),
        ("quanto ta a lupatech", ["lupatech"]),
        ("a lupatech caiu 5%, por que?", ["lupatech"]),
        ("roe da grazziotin e da dohler", ["grazziotin", "dohler"]),
        ("lucro da gigante petrobras", []),
        ("preco do fechamneto da weg", []),
        ("preco do tomate", []),
        ("cotacao da soja", []),
        ("noticias da frobnitz", []),
    ],
)
def test_names_to_look_up(question, names):
    assert ask(question).nomes_desconhecidos == names


def test_the_given_tickers_come_first_and_absorb_their_names():
    analysis = ask("cotacao da weg e da petrobras", tickers=["petr3", "XPTO", "btc"])
    assert (analysis.entidades, analysis.nomes_desconhecidos) == (["PETR3", "BTC", "WEGE3"], ["XPTO"])


def test_the_given_period_wins_and_joins_the_search():
    analysis = ask("noticias de wege3 ontem", periodo="Última semana")
    assert (analysis.janela_temporal, analysis.periodo.movel) == ("ultima semana", True)
    assert analysis.consulta_qualitativa == "noticias de wege3 ontem weg ultima semana"


def test_a_date_in_another_clause_is_not_that_of_the_figures():
    assert ask("cotacao da weg e quem era o ceo em 2020").periodo is None


@pytest.mark.parametrize(
    ("question", "fresh"),
    [("btc agora", True), ("dolar ao vivo", True), ("petr4 neste momento", True), ("petr4 hoje", False)],
)
def test_a_demand_for_fresh_data(question, fresh):
    assert ask(question).exige_dado_fresco is fresh


def test_each_search_has_its_own_clauses_and_the_name():
    analysis = ask("Oi, bom dia! Qnt tá a WEGE3, oq dizem os analistas e onde fica a sede pfv")
    assert analysis.consulta_qualitativa == "o que dizem os analistas weg"
    assert analysis.consulta_factual == "onde fica a sede weg"


def test_a_long_question_keeps_its_telling_words():
    padding = " ".join(f"palavra{'x' * size}" for size in range(1, 30)) * 5
    query = ask(f"{padding} quais os riscos da Suzano").consulta_qualitativa
    assert len(query) <= 380
    assert query.endswith("riscos suzano")
    assert set(query.split()[:-2]) <= set(padding.split())


@pytest.mark.parametrize(
    ("question", "entities"),
    [
        ("e o p/l dela?", ["WEGE3"]),
        ("por que caiu?", ["WEGE3"]),
        ("vale a pena comprar?", ["WEGE3"]),
        ("e ontem?", ["WEGE3"]),
        ("quem e o ceo?", ["WEGE3"]),
        ("cotacao da ambev", ["ABEV3"]),
        ("quem e o ministro da fazenda", []),
        ("preco do petroleo", []),
        ("noticias do mercado", []),
        ("o que e p/l", []),
    ],
)
@pytest.mark.parametrize(
    "private", [{"contexto": "falamos de vale3 e depois da weg"}, {"memoria": [{"a": ["VALE3", 1]}, "WEG"]}]
)
def test_the_last_asset_of_the_context_fills_a_gap(question, entities, private):
    assert ask(question, **private).entidades == entities


def test_private_text_gives_only_topics_from_a_closed_list():
    secret = "Mariquinha, CPF 52998224725, vive de dividendos e teme riscos, a inflação e a governança"
    analysis = ask("noticias da taesa", contexto=secret, memoria={"nota": secret})
    assert analysis.consulta_qualitativa == "noticias da taesa dividendos riscos governanca"
    assert analysis == ask("noticias da taesa").model_copy(
        update={"consulta_qualitativa": analysis.consulta_qualitativa}
    )


@pytest.mark.parametrize(
    ("question", "metrics"),
    [
        ("qual das duas tem o maior valor de mercado: weg ou vale?", "valor_mercado"),
        ("preciso do dolar e do euro para fechar uma fatura", "preco"),
        ("a margem ebitda da vamos esta em que patamar?", "margem"),
        ("o multiplo preco/lucro da weg", "pl"),
        ("qual a razao entre preco e valor patrimonial de usim5?", "pvp"),
        ("quanto a ambev vale em bolsa", "valor_mercado"),
        ("igp-m de cada mes de 2024", "historico"),
        ("nao quero o preco, quero o roe da weg", "roe"),
    ],
)
def test_only_the_figure_that_is_asked_for(question, metrics):
    assert ask(question).metricas == metrics.split()


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("vou pra buenos aires semana que vem, quanto ta o peso argentino", None),
        ("comprei weg em 2020, quanto ta hoje?", "2026-12-23 2026-12-23"),
        ("quando o mercado fechou ontem, qual era o preco de ggbr4?", "2026-12-22 2026-12-22"),
        ("lucro da weg no ultimo trimestre", "2026-07-01 2026-09-30"),
        ("comprei weg ontem, quanto ta?", None),
        ("ipca do ultimo mes", "2026-11-01 2026-11-30"),
        ("variacao da weg no ultimo mes", "2026-11-24 2026-12-23"),
        ("receita da weg no ultimo exercicio", "2025-01-01 2025-12-31"),
    ],
)
def test_the_days_of_the_figures(question, days):
    period = ask(question).periodo
    assert (period and f"{period.inicio} {period.fim}") == days


def test_an_adjective_is_no_name_to_look_up():
    assert ask("o roe do bradesco é satisfatório?").nomes_desconhecidos == []
