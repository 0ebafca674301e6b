"""Each export, read back by another project's parser."""

import csv
import io
from collections import Counter
from datetime import date
from decimal import Decimal

import pytest
from beancount import loader
from beancount.core.data import Transaction
from ofxtools.Parser import OFXTree

from data_contracts.base import loads
from data_contracts.ledger import CATEGORIES, Lancamento
from lastro.ledger.exports import export

HOSTILE = ["=SUM(A1)", " +1;=2", '"aspas" \\ e\nlinha', "</MEMO><b>&amp; ]]>", "@pão 🍞", "x" * 400]
SPENT, EARNED = Decimal("1409.09"), Decimal("5079.90")


@pytest.fixture
def entries(ana):
    ana.results(
        "uber 20,05 ontem no pix, padaria 0,10 em dinheiro",
        "guarda-roupa 6x de 199,99 no cartão",
        "luz de dezembro 189 no boleto",
        "salário 5 mil dia 5",
        "estornaram 79,90 no crédito",
        "paguei a fatura do cartão, 700",
    )
    return ana.entries()


def described(texts):
    fields = {"valor": 1, "tipo": "despesa", "categoria": "Lazer", "data": date(2026, 1, 1)}
    return [Lancamento(id=str(n), descricao=text, **fields) for n, text in enumerate(texts)]


def journal(entries):
    directives, errors, _ = loader.load_string(export(entries, "beancount").decode())
    assert errors == []
    return [each for each in directives if isinstance(each, Transaction)]


def statement(entries):
    tree = OFXTree()
    tree.parse(io.BytesIO(export(entries, "ofx")))
    return tree.convert().statements[0]


def rows(entries, form, **options):
    return list(csv.DictReader(io.StringIO(export(entries, form).decode("utf-8-sig"), newline=""), **options))


def test_beancount_accepts_the_journal_and_the_totals_match(entries):
    totals = Counter()
    for posting in (posting for each in journal(entries) for posting in each.postings):
        totals[posting.account] += posting.units.number
        totals[posting.account.partition(":")[0]] += posting.units.number
    assert (totals["Expenses"], totals["Income"]) == (SPENT, -EARNED)
    assert totals["Liabilities:Cartao"] == 700 + Decimal("79.90") - Decimal("1199.94")


def test_every_category_is_an_account():
    fields = {
        "id": "1",
        "valor": 1,
        "data": date(2026, 1, 1),
        "descricao": "x",
        "subcategoria": "13º salário",
    }
    made = [
        Lancamento(tipo=kind, categoria=name, **fields) for kind in CATEGORIES for name in CATEGORIES[kind]
    ]
    assert len(journal(made)) == len(made)


def test_an_ofx_parser_accepts_the_statement_and_the_totals_match(entries):
    read, totals = statement(entries), Counter()
    for each in read.transactions:
        totals[each.trntype] += each.trnamt
    assert dict(totals) == {"DEBIT": -SPENT, "CREDIT": EARNED, "XFER": 0}
    assert (read.balance.balamt, len({each.fitid for each in read.transactions})) == (EARNED - SPENT, 8)
    assert read.transactions[0].dtposted.date() == date(2026, 3, 5)


def test_json_and_csv_have_every_entry(entries):
    assert [Lancamento.model_validate(each) for each in loads(export(entries, "json"))] == entries
    assert [(row["id"], Decimal(row["valor"])) for row in rows(entries, "csv")] == [
        (e.id, e.valor) for e in entries
    ]
    first = rows(entries, "excel", delimiter=";")[0]
    assert (first["valor"], first["data"], first["forma_pagamento"]) == ("5000,00", "05/03/2026", "")


def test_a_description_stays_text():
    entries, on_a_line = described(HOSTILE), [text.replace("\n", " ") for text in HOSTILE]
    assert [each.narration for each in journal(entries)] == on_a_line
    assert [each.memo for each in statement(entries).transactions] == [t[:255].strip() for t in on_a_line]
    guarded = ["'=SUM(A1)", "' +1;=2", *HOSTILE[2:4], "'@pão 🍞", HOSTILE[5]]
    assert [row["descricao"] for row in rows(entries, "csv")] == guarded
    assert [row["descricao"] for row in rows(entries, "excel", delimiter=";")] == guarded


def test_a_formula_typed_in_the_chat_is_kept_and_exported_as_text(ana):
    ana.say("=SUM(A1) almoço 30")
    assert rows(ana.entries(), "csv")[0]["descricao"] == "'=SUM(A1) almoço"


def test_an_empty_ledger_exports():
    assert (journal([]), list(statement([]).transactions), rows([], "csv")) == ([], [], [])
    assert loads(export([], "json")) == []


@pytest.mark.parametrize(
    ("text", "accounts"),
    [
        ("paguei a fatura, 700", ["Liabilities:Cartao", "Assets:Conta"]),
        ("saquei 100", ["Assets:Dinheiro", "Assets:Conta"]),
        ("apliquei 300 no tesouro", ["Assets:Investimentos", "Assets:Conta"]),
        ("resgatei 300 do cdb", ["Assets:Conta", "Assets:Investimentos"]),
        ("passei 300 pra minha outra conta", ["Assets:OutrasContas", "Assets:Conta"]),
    ],
)
def test_each_kind_of_transfer_moves_money_its_own_way(ana, text, accounts):
    (transaction,) = journal(ana.say(text).lancamentos)
    assert [posting.account for posting in transaction.postings] == accounts
