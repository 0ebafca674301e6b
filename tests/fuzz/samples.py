"""Valid inputs of the credit update, each with the mapping that reads it."""

import gzip
import json
from datetime import UTC, date, datetime
from decimal import Decimal

from tests.fuzz.harness import Input
from tests.support import bank_files as bank
from tests.support.office import ANA, BIA, row

OF_ANA = {"constantes": {"identificador_cliente": ANA}}
ROWS = [
    row("100.50", referencia="r1", descricao="Pão", updated_at="2025-12-01T10:00:00Z", contrato="c1"),
    row(19.99, cpf=BIA, data="2025-12-02T10:30:00-03:00", tipo="pagamento", status="pendente", moeda="USD"),
    row("1.234,56", data="03/12/2025", tipo="vencimento", itens=[{"n": 1}], loja={"nome": "A", "uf": None}),
    row(5000, tipo="limite"),
]
EVENTS = f"""Cartões: dezembro

CPF;Data;Hora;Tipo;Valor (R$);Descrição;Referência;Contrato;Status;Moeda
1234567890;01/12/2025;10:30;COMPRA;R$ 1.234,56;"Loja; ""A""
filial";r1;c1;;
{ANA};2 de dezembro de 2025;10h;Pagto;(10,50);Pix;r2;c1;pendente;BRL
12.ABC.345/01DE-35;45992;;vencimento;1.500;;;;ok;USD
Total;;;;2.724,06;;;;;
"""
ACCOUNT = """Extrato de conta corrente
Período: 01/12/2025 a 31/12/2025
Saldo anterior;100,00

Data;Histórico;Identificador;Crédito;Débito;Saldo
01/12;Saldo Anterior;;;;100,00
02/12;Pix recebido;a1b2c3d4e5;50,00;;150,00
02/12;Tarifa;a1b2c3d4e6;;-10,00;140,00
02/12;SALDO DO DIA;;;;140,00
Total;;;50,00;10,00;
Lançamentos futuros
Data;Lançamento;Valor
30/12/2025;Aluguel;-900,00
"""
BILL = """Fatura do cartão,Vencimento 10/01/2026
date,title,amount
2025-12-01,Mercado - Parcela 1/3,45.90
2025-12-02,Pagamento recebido,-100.00
Últimos lançamentos,,
2025-12-02,Pagamento recebido,-100.00
Total da fatura,,-54.10
"""
MARKED = "Data\tHistórico\tValor\tD/C\n01/12/2025\tTED\t10,00\tC\n02/12/2025\tSaque\t5,00\tD\n"
PLAIN_HEADER = "cpf,data,tipo,valor,descricao\n"
HEADLESS = "01/12/2025;PIX RECEBIDO;10,00\n02/12/2025;PIX ENVIADO;-5,00\n03/12/2025;TARIFA;-1,00\n"


def given(content, **options):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    return Input(content.encode() if isinstance(content, str) else content, options)


def delimited():
    plain = f"{PLAIN_HEADER}{ANA},2025-12-01,compra,10.00,a\n{BIA},2025-12-02,juros,1.5,b\n"
    mapped = {
        "campos": {"valor_evento": "v"},
        "formato_data": "%m/%d/%y %H:%M",
        "tipo_identificador": "livre",
    }
    return [
        *(given(text, batch_rows=size) for text in (EVENTS, plain) for size in (100_000, 50)),
        given("cliente|data|tipo|v\nana|12/31/25 10:00|multa|7\n", **mapped),
    ]


def statements():
    return [given(text, **OF_ANA) for text in (ACCOUNT, BILL, MARKED, HEADLESS)]


def documents():
    return [given(ROWS), given({"meta": {"n": 4}, "resposta": {"dados": ROWS}})]


def json_lines():
    return [given("\n".join(map(json.dumps, ROWS)))]


def gzips():
    return [Input(gzip.compress(one.data, mtime=0), one.options) for one in (*delimited()[:1], *json_lines())]


def workbooks():
    events = [
        ["cpf", "data", "tipo", "valor", "descricao"],
        [1234567890, datetime(2025, 12, 1, 10, 30), "compra", 19.99, "Pão"],  # noqa: DTZ001
        [ANA, date(2025, 12, 2), "pagamento", "=1+1", True],
    ]
    account = [line.split(";") for line in ACCOUNT.splitlines()]
    return [
        given(bank.xlsx(Um=events, Dois=events[:2], Notas=[["a"]])),
        given(bank.xlsx(Conta=account), **OF_ANA),
    ]


def parquets():
    moments, amounts = [datetime(2025, 12, 1, tzinfo=UTC)] * 3, [Decimal("19.99"), Decimal("-1.00"), None]
    more = {"descricao": ["a", "b", None], "loja": [{"uf": "SP"}] * 3, "itens": [[1], [], None]}
    return [
        given(bank.parquet(cpf=[ANA] * 3, data=moments, tipo=["compra"] * 3, valor=amounts, **more)),
        given(bank.parquet(data=moments, valor=[1.5, -2.0, 3.0], saldo=[1.5, -0.5, 2.5]), **OF_ANA),
    ]


def ofx():
    moves = [
        bank.transaction("100.00", "0", memo="SALDO ANTERIOR"),
        bank.transaction("-10,50", day="20251201103000.000[-3:BRT]", kind="DEBIT", memo="P&amp;G"),
        bank.transaction("5", "A2", kind="CREDIT", more="<CURRENCY>\n<CURSYM>USD\n</CURRENCY>\n"),
    ]
    second = (
        '<?xml version="1.0"?><?OFX OFXHEADER="200"?><OFX><CCSTMTRS><CURDEF>BRL</CURDEF><ACCTID>4111</ACCTID>'
        "<BANKTRANLIST><STMTTRN><TRNTYPE>DEBIT</TRNTYPE><DTPOSTED>20251201</DTPOSTED><TRNAMT>9.90</TRNAMT>"
        "<FITID>1</FITID><NAME><![CDATA[A<B]]></NAME></STMTTRN></BANKTRANLIST></CCSTMTRS></OFX>"
    )
    first = bank.ofx(bank.statement(*moves, balance="94.50", as_of="20251231"))
    return [given(first, **OF_ANA), given(second, **OF_ANA)]


def cnab():
    slips = [bank.slip(1, 1050, payer=ANA), bank.slip(2, 99, "02", yours="NF-1"), bank.slip(3, 1, payer=BIA)]
    return [
        *(given(bank.cnab240(*slips, bank=code)) for code in ("001", "033", "341")),
        *(given(bank.cnab400(*slips, bank=code), **OF_ANA) for code in ("237", "341", "001", "104")),
    ]


def files():
    kinds = (delimited, statements, documents, json_lines, workbooks, parquets, ofx)
    return [*(one for kind in kinds for one in kind()), *cnab()[2:4]]


def unknown_files():
    """For `init`, which is given no mapping."""
    own = (
        f"doc;quando;op;quanto;sit;nsu\n{ANA};12/31/2025;CP;1.500;A;9001\n{BIA};11/30/2025;PG;-2,50;B;9002\n"
    )
    return [given(own), given(own), *(Input(one.data) for one in files())]


def cells(name, *texts, **mapping):
    return lambda: [given(text, column=name, **mapping) for text in texts]


def sources():
    api = {
        "caminho_registros": "a.b",
        "parametros": {"n": 1},
        "cabecalhos": {"X-A": "b"},
        "paginacao": {"tipo": "offset", "tamanho": 10},
        "autenticacao": {"tipo": "basic", "usuario": "u", "variavel": "V"},
        "requisicoes_por_segundo": 2.5,
    }
    mapping = {
        "campos": {"data_evento": "d"},
        "constantes": {"identificador_cliente": ANA, "moeda": "BRL", "valor_evento": 1.5},
        "tipos": {"+": "compra"},
        "timezone": "America/Manaus",
        "formato_data": "%d/%m/%Y",
    }
    url, bills = "http://127.0.0.1:1/a?b=c", "http://127.0.0.1:1/credit-cards-accounts/v2/accounts/1/bills"
    entries = [
        {"tipo_fonte": "arquivo", "endpoint_ou_url": "*.csv", **mapping},
        {"tipo_fonte": "api", "endpoint_ou_url": url, "api": api, "inicio": "2025-01-01T00:00:00Z"},
        {"tipo_fonte": "api", "endpoint_ou_url": bills, "api": {"open_finance": True}, **OF_ANA},
        {
            "tipo_fonte": "sql",
            "endpoint_ou_url": "a.db",
            "sql": {"consulta": "select 1"},
            "janela_retroativa": "P1D",
        },
        {"tipo_fonte": "navegador", "navegador": {"plano": [{"action": "TYPE", "params": {"text": "a"}}]}},
        {"tipo_fonte": "inline", "registros": ROWS[:2]},
    ]
    destination = {"tipo": "api", "url": url, "lote": 10, "validade_chave": "PT1H"}
    return [given({"fontes": [{"id_fonte": "a"} | entry], "destino": destination}) for entry in entries]


def pages():
    meta = {"totalRecords": 2, "totalPages": 1, "page": 1}
    return [
        given({"data": ROWS[:2], "links": {"next": "/e?page=2"}}, paginacao="link"),
        given({"data": ROWS[2:], "next_cursor": "abc", "has_more": True}, paginacao="cursor"),
        given({"a": {"b": ROWS[:2], "meta": meta}}, paginacao="pagina", caminho_registros="a.b"),
        given(ROWS[:1], paginacao="offset"),
    ]


def headers():
    link = '<http://127.0.0.1:1/e?page=1>; rel="prev", </e;v=1?page=2>; title="a, b"; rel="next last"'
    return [
        given(link, name="link"),
        given("1", name="x-total-count"),
        given("/e?page=2", name="location", status=302),
    ]


def open_finance():
    money, day = {"amount": "10.5000", "currency": "BRL"}, "2025-03-09"
    move = {
        "transactionId": "t",
        "creditDebitType": "CREDITO",
        "transactionName": "Pagto",
        "transactionDate": day,
    }
    account = {
        "completedAuthorisedPaymentType": "TRANSACAO_EFETIVADA",
        "type": "PIX",
        "transactionAmount": money,
    }
    card = {"transactionType": "OUTROS", "brazilianAmount": money, "billId": "b", "chargeNumber": 2}
    bill = {
        "dueDate": day,
        "billTotalAmount": money,
        "payments": [{"valueType": "VALOR_PAGAMENTO_FATURA_PARCELADO", "paymentDate": day, **money}],
        "financeCharges": [{"type": "JUROS", **money}],
    }
    apart = {"fees": [{"feeAmount": "1.00"}], "charges": [{"chargeAmount": "2.00"}]}
    paid = {"paymentId": "p", "paidDate": day, "paidAmount": "5.00", "currency": "BRL", "overParcel": apart}
    replies = {
        "conta": [move | account],
        "cartao": [move | card],
        "faturas": [bill | {"billId": "a"}, bill | {"billId": "b"}],
        "pagamentos_emprestimo": {"releases": [paid]},
        "parcelas_emprestimo": {"balloonPayments": [{"dueDate": day, "amount": money}]},
    }
    return [
        given({"data": data}, resource=resource, rounds=rounds)
        for resource, data in replies.items()
        for rounds in (False, True)
    ]


def receipts():
    item = {
        "idempotency_key": "k",
        "status_execucao": "falha",
        "codigo_resposta": 422,
        "mensagem_resposta": "não",
    }
    done = {"idempotency_key": "j", "status_execucao": "sucesso", "id_registro_credito_resultante": "r1"}
    bodies = [item, done, {"id": 7}, {"respostas_api_por_evento": [item, done]}]
    return [*(given(body, status=200) for body in bodies), given(item, status=503)]
