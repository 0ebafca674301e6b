import csv
import json

import pytest

from lastro.research.language import asset, current_ticker, find_assets
from lastro.research.language.catalogue import aliases
from lastro.research.language.resources import rows, table
from lastro.research.language.spelling import spelled


@pytest.mark.parametrize(
    ("given", "code", "kind"),
    [
        ("petr4", "PETR4", "acao"),
        (" PETR4.SA ", "PETR4", "acao"),
        ("petr4f", "PETR4F", "acao"),
        ("B3SA3", "B3SA3", "acao"),
        ("MRSA3B", "MRSA3B", "acao"),
        ("ELET3", "ELET3", "acao"),
        ("taee11", "TAEE11", "acao"),
        ("hglg11", "HGLG11", "fii"),
        ("abcd11", "ABCD11", "fii"),
        ("bova11", "BOVA11", "etf"),
        ("A1MD34", "A1MD34", "bdr"),
        ("Petrobrás", "PETR4", "acao"),
        ("vale", "VALE3", "acao"),
        ("Banco do Brasil", "BBAS3", "acao"),
        ("btc", "BTC", "cripto"),
        ("BTC-USD", "BTC", "cripto"),
        ("USD-BRL", "USD/BRL", "moeda"),
        ("USDBRL=X", "USD/BRL", "moeda"),
        ("eur/usd", "EUR/USD", "moeda"),
        ("^BVSP", "IBOVESPA", "indice"),
        ("ibov", "IBOVESPA", "indice"),
        ("igpm", "IGP-M", "indicador"),
    ],
)
def test_one_code_or_name(given, code, kind):
    found = asset(given)
    assert (found.codigo, found.tipo) == (code, kind)


@pytest.mark.parametrize("given", ["", "?", "xpto", "PETRJ631", "covid19", "ipca15", "ipca35", "petr4 vale3"])
def test_what_is_no_asset(given):
    assert asset(given) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [("ELET3", "AXIA3"), ("embr3", "EMBJ3"), ("BRFS3", "MBRF3"), ("ELET3F", "AXIA3F"), ("PETR4", "PETR4")],
)
def test_renamed_tickers(old, new):
    assert current_ticker(old) == new


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Vale cai 3% e Petrobras (PETR3) sobe; Ibovespa recua", "VALE3 PETR3 IBOVESPA"),
        ("As maiores do setor: PRIO3, RECV3, Brava e PRIO3", "PRIO3 RECV3 BRAV3"),
        ("Petrobras, Vale e Rumo divulgam balanço", "PETR4 VALE3 RAIL3"),
        ("Eletrobras (ELET3) muda de nome", "ELET3"),
        ("PETR3 e PETR4: Petrobras anuncia dividendos", "PETR3 PETR4"),
        ("Ações da Oi disparam", "OIBR3"),
        ("XP eleva preço-alvo da WEG", "WEGE3"),
        ("Segundo o Santander, a Ambev está cara", "ABEV3"),
        ("Lucro do BTG cresce", "BPAC11"),
        ("Vale shares fall as the iron ore price drops", "VALE3"),
        ("petrobas e bradesko", "PETR4 BBDC4"),
        ("A WEG vale mais que a Ambev", "WEGE3 ABEV3"),
        ("Vale a pena? Vale lembrar que o vale-refeição vale pouco", ""),
        ("Oi, acompanhe ao vivo: economia segue rumo ao azul", ""),
        ("Vamos ver se a meta de inflação tem efeito positivo", ""),
        ("Bolsas americanas sobem; veja o horário da B3", ""),
        ("Análise técnica da margem equatorial", ""),
        ("Tim Cook saw a light at the end of the tunnel, even in the vale", ""),
        ("A opção PETRJ631, a covid19, o IPCA15 e o HTML5", ""),
    ],
)
def test_the_assets_of_a_text(text, codes):
    assert [found.codigo for found in find_assets(text)] == codes.split()


def test_every_listed_code_is_recognised(shared):
    folder = shared / "data/research/recorded/b3"
    members = json.loads((folder / "index_members_2022.json").read_text(encoding="utf-8"))["results"]
    codes = [member["code"] for member in members]
    for name in ("acoes.csv", "fiis.csv"):
        codes += [row["ticker"] for row in csv.DictReader((folder / name).read_text("utf-8").splitlines())]
    for code in codes:
        assert asset(code).codigo == code
        assert [found.codigo for found in find_assets(f"cotação de {code.lower()}?")] == [code]
    assert {asset(member["code"]).tipo for member in members if "UNT" in member["spotlight"]} == {"acao"}


def test_the_table_agrees_with_itself():
    codes = [row[0] for row in rows("assets")]
    assert len(codes) == len(set(codes))
    assert all(asset(code).codigo == code == current_ticker(code) for code in codes)
    assert set(table("market")["sectors"].values()) <= set(codes)
    assert set(table("market")["sectors"]) == set(table("cues")["sector"])
    assert [name for name in aliases() if " ".join(token.word for token in spelled(name)) != name] == []
