"""Banks' exports, by general rules. The layouts are the banks' own, and the rows are made up."""
# ruff: noqa: E501

import csv

import pytest

from lastro.core.errors import UnreadableError
from lastro.core.times import from_micros
from tests.credit.parsing.support import load, load_rows, load_statement
from tests.support.bank_files import ofx, statement, transaction, xlsx
from tests.support.office import ANA

# Each has 1.500,00 in the client's favour and 250,75 against, in that order.
EXPORTS = {
    "banco do brasil": """"Data","Dependencia Origem","Histórico","Data do Balancete","Número do documento","Valor",
"30/11/2025","","Saldo Anterior","","0","100.00",
"01/12/2025","","Pix - Recebido","","101","1500.00",
"02/12/2025","","Compra com Cartão - TOTAL EXPRESS","","102","-250.75",
"31/12/2025","","S A L D O","","0","1349.25",
""",
    "banco do brasil, with Entrada and Saída": """"Data","Lançamento","Detalhes","Nº documento","Valor","Tipo Lançamento"
"30/11/2025","Saldo Anterior","","","-100,00",""
"01/12/2025","PLR","","1","1.500,00","Entrada"
"00/00/0000","Saldo do dia","","","1.400,00",""
"02/12/2025","Boleto","","2","-250,75","Saída"
"31/12/2025","S A L D O","","","1.149,25",""
""",
    "itau": """Logotipo Itaú
Agência:;1234

data;lançamento;ag./origem;valor (R$);saldos (R$)
lançamentos;;;;
30/11/2025;SALDO ANTERIOR;;;10,00
01/12/2025;SISPAG ACME;;1.500,00;
01/12/2025;SALDO TOTAL DISPONÍVEL DIA;;;1.510,00
02/12/2025;SALDO CERTO LTDA;;-250,75;
02/12/2025;SALDO DO DIA;;;1.259,25
""",
    "itau, with no header": "01/12/2025;REND PAGO APLIC;1500,00\n02/12/2025;PIX TRANSF MARIA02/12;-250,75\n",
    "caixa": """"Conta";"Data_Mov";"Nr_Doc";"Historico";"Valor";"Deb_Cred"
"0001";"20251130";"000000";"SALDO DIA";"50.00";"D"
"0001";"20251201";"000001";"COB COMPE";"1500.00";"C"
"0001";"20251202";"000002";"PAG BOLETO";"250.75";"D"
"0001";"20251202";"000000";"SALDO DIA";"1199.25";"C"
""",
    "santander": """EXTRATO DE CONTA CORRENTE
Data;Descrição;Docto;Situação;Crédito (R$);Débito (R$);Saldo (R$)
02/12/2025;TED;1;;1.500,00;;1.349,25
01/12/2025;BOLETO;2;;;-250,75;-150,75
30/11/2025;SALDO ANTERIOR;;;;;100,00
TOTAL;;;;1.500,00;-250,75;
Saldo de Conta Corrente;;;;;;1.349,25
Limite Santander Master;;;;;;500,00
""",
    "bradesco": """Extrato de: Ag: 1 | Conta: 2-3 | Entre 01/12/2025 e 31/12/2025
Data;Histórico;Docto.;Crédito (R$);Débito (R$);Saldo (R$);
01/12/25;Transfe Pix;1;"1.500,00";;"1.500,00";
;Rem: Fulano 01/12;;
02/12/25;Pagto Cobranca;2;;"-250,75";"1.249,25";
;Total;;"1.500,00";"-250,75";"1.249,25"
Os dados acima têm como base 31/12/2025 às 10h00 e estão sujeitos a alterações.
Saldos Invest Fácil
Data;Histórico;Valor (R$)
02/12/25;SALDO INVEST FÁCIL;1.248,25
""",
    "mercado pago": """INITIAL_BALANCE;CREDITS;DEBITS;FINAL_BALANCE
10,00;1.500,00;-250,75;1.259,25

RELEASE_DATE;TRANSACTION_TYPE;REFERENCE_ID;TRANSACTION_NET_AMOUNT;PARTIAL_BALANCE
01-12-2025;Liberação de dinheiro;900000000001;1.500,00;1.510,00
02-12-2025;Pagamento;900000000002;-250,75;1.259,25
""",
    "picpay": """data,hora,tipo,"origem / destino",valor,"forma de pagamento"
2025-12-01,10:00,Pix recebido,Fulano,"+R$ 1.500,00",
2025-12-02,11:30,Pagamento realizado,Loja,"\u2212R$ 250,75",Saldo
""",
    "sicoob": """EXTRATO CONTA CORRENTE;;;
DATA;DOCUMENTO;HISTÓRICO;VALOR
30/11/2025;;SALDO ANTERIOR;10,00 D
30/11/2025;;SALDO BLOQUEADO ANTERIOR;0,00 *
01/12/2025;Pix;CRÉD.TRANSF;1.500,00 C
;;Pagamento Pix 11.222.333 0001-81;
02/12/2025;55;DÉB.TIT.COMPE;- 250,75 D
02/12/2025;;SALDO DO DIA;1.239,25C
;;LIMITE CHEQUE ESPECIAL;500,00 C
""",
    "btg": """;Extrato de conta corrente;;;;
;Data e hora;Categoria;Transação;Descrição;Valor
;01/12/2025 10:00;Salário;Portabilidade;ACME;1500.0
;01/12/2025 23:59;;;Saldo Diário;1500.0
;02/12/2025 09:00;Contas;Boleto;Saldo;-250.75
;02/12/2025 23:59;;;Saldo Diário;1249.25
""",
    "xp": """Data;Descricao;Valor;Saldo
02/12/25 às 10:30:15;ACME;R$ 1.500,00;R$ 1.249,25
01/12/25 às 09:00:00;Fatura;-R$ 250,75;-R$ 250,75
""",
    "c6 account": """Data Lançamento,Data Contábil,Título,Descrição,Entrada(R$),Saída(R$),Saldo do Dia(R$)
01/12/2025,01/12/2025,TED,ACME,1500.00,0.00,1249.25
01/12/2025,01/12/2025,Boleto,Luz,0.00,250.75,1249.25
""",
    "an unnamed indicator": "Data;Histórico;Valor;\n01/12/2025;a;1.500,00;C\n02/12/2025;b;250,75;D\n",
    "xp card": """Data;Estabelecimento;Portador;Valor;Parcela
01/12/2025;Pagamentos Validos Normais;ANA;R$ -1.500,00;-
02/12/2025;TOTALPASS;ANA;R$ 250,75;1 de 2
""",
    "inter card": """"Data","Lançamento","Categoria","Tipo","Valor"
"01/12/2025","PAGAMENTO ON LINE","OUTROS","Compra à vista","-R$ 1.500,00"
"02/12/2025","LOJA","COMPRAS","Parcela 1/3","R$ 250,75"
""",
    "nubank card": "date,title,amount\n2025-12-01,Pagamento recebido,-1500.00\n2025-12-02,Loja,250.75\n",
    "a bill in two sections": """Fatura de dezembro
Data;Descrição;Valor
01/12/2025;PAGAMENTO EFETUADO;-1.500,00
Compras
Valor;Data;Descrição
250,75;02/12/2025;LOJA
250,75;;Total da fatura
""",
}
RUNNING = """Data;Histórico;Valor;Saldo
01/12/2025;a;100,00;100,00
02/12/2025;b;-30,00;70,00
03/12/2025;c;-5,00;65,00
04/12/2025;d;-1,00;64,00
"""


def as_sheet(text):
    return xlsx(Extrato=csv.reader(text.splitlines(), delimiter=";" if ";" in text else ","))


@pytest.mark.parametrize("saved", [str, as_sheet])
@pytest.mark.parametrize("bank", EXPORTS)
def test_an_export_needs_only_its_client(bank, saved):
    loaded = load_statement(saved(EXPORTS[bank]))
    assert (loaded.moves, loaded.rejected, loaded.warnings) == ([150000, -25075], {}, [])


@pytest.mark.parametrize("bank", ["bradesco", "sicoob", "a bill in two sections"])
def test_the_size_of_a_batch_changes_nothing(bank):
    assert load_statement(EXPORTS[bank], batch_rows=1) == load_statement(EXPORTS[bank])


@pytest.mark.parametrize(
    "bank", ["banco do brasil", "itau", "caixa", "santander", "mercado pago", "sicoob", "btg"]
)
def test_a_wrong_amount_is_posted_and_reported_against_the_files_own_figures(bank):
    loaded = load_statement(EXPORTS[bank].replace("250", "260", 2 if bank == "mercado pago" else 1))
    assert loaded.moves == [150000, -26075]
    assert any("declara saldo" in warning for warning in loaded.warnings)


def test_a_lost_row_shows_in_the_running_balance():
    (warning,) = load_statement(RUNNING.replace("02/12/2025;b;-30,00;70,00\n", "")).warnings
    assert "a linha 3 declara saldo de 65,00, e as linhas lidas dão 95,00" in warning


@pytest.mark.parametrize(
    ("footer", "warning"),
    [
        ("Total;;;130,00", None),
        ("Total;;;70,00", None),
        ("Total de registros: 2", None),
        ("Total;;;131,00", "a linha 4 declara total de 131,00, e as linhas lidas dão 130,00"),
        ("Total;131,00", "a linha 4 declara total de 131,00, e as linhas lidas dão 130,00"),
        ("Total de registros: 3", "a linha 4 declara número de linhas de 3, e as linhas lidas dão 2"),
    ],
)
def test_a_total_of_plain_events_is_checked_gross_or_net(footer, warning):
    rows = f"cpf;data;tipo;valor\n{ANA};01/12/2025;compra;100,00\n{ANA};02/12/2025;pagamento;30,00\n"
    assert load(f"{rows}{footer}\n").warnings == ([warning] if warning else [])


@pytest.mark.parametrize(
    "rows",
    [
        "01/12/2025;Loja;10,00\n02/12/2025;Outra;-4,00\n",
        "01/12/2025;Compra;10,00\n02/12/2025;Pagamento;4,00\n",
        "01/12/2025;Pix recebido;10,00\n02/12/2025;Pix enviado;4,00\n",
        "01/12/2025;Compra;10,00\n02/12/2025;Compra;-4,00\n",
    ],
    ids=range(4),
)
def test_an_unclear_file_asks_for_tipos(rows):
    with pytest.raises(UnreadableError, match=r'diga em tipos.*"\+": "compra"'):
        load_statement("Data;Descrição;Valor\n" + rows)


def test_tipos_overrides_the_sign_and_a_label_overrides_both():
    assert load_statement(RUNNING, tipos={"+": "compra", "-": "pagamento"}).moves == [-10000, 3000, 500, 100]
    loaded = load_statement(EXPORTS["mercado pago"], tipos={"Pagamento": "tarifa"})
    assert (loaded["type"], loaded["amount"]) == (["pagamento", "tarifa"], [150000, 25075])


def test_the_sign_picks_the_type_in_any_source():
    rows = [{"cpf": ANA, "data": "2025-12-01", "valor": amount} for amount in ("5.00", "-2.00")]
    assert load_rows(*rows, tipos={"+": "compra", "-": "pagamento"}).moves == [-500, 200]
    assert load_rows(*(row | {"saldo": "1"} for row in rows)).moves == [500, -200]
    assert all("diga em tipos" in reason for reason in load_rows(*rows).rejected.values())


def test_our_own_labels_keep_their_meaning_beside_a_balance():
    rows = "data;tipo;valor;saldo\n01/12/2025;compra;9;9\n02/12/2025;compra;-2;7\n03/12/2025;xyz;1;8\n"
    loaded = load_statement(rows)
    assert (loaded["type"], loaded["amount"], list(loaded.rejected)) == (["compra"] * 2, [900, -200], [4])


def test_amounts_that_lost_their_signs_refuse_the_file():
    with pytest.raises(UnreadableError, match="nenhum valor tem sinal"):
        load_statement(RUNNING.replace("-", ""))


@pytest.mark.parametrize(
    "line",
    [
        "05/12/2025;e;;64,00\n",
        ";e;-2,00;62,00\n",
        "ontem;e;-2,00;62,00\n",
        "05/12/2025;a;b;-2,00;62,00\n",
        "05/1",
    ],
)
def test_what_may_be_an_event_is_rejected_and_never_dropped(line):
    assert list(load_statement(RUNNING + line).rejected) == [6]


@pytest.mark.parametrize("label", ["TOTAL", "Aplicação saldo automática", "Saque total", "Saldo em atraso"])
def test_an_event_may_sound_like_a_balance(label):
    assert load_statement(f"{RUNNING}05/12/2025;{label};-2,00;62,00\n").moves[4:] == [-200]


def test_a_date_with_no_year_takes_it_from_the_period_in_the_title():
    rows = "Data;Histórico;Valor\n31/12;a;1,00\n02/01;b;-1,00\n05/03;c;-1,00\n"
    loaded = load_statement("Extrato de 15/12/2024 a 15/01/2025\n" + rows)
    assert [f"{from_micros(date):%F}" for date in loaded["date"]] == ["2024-12-31", "2025-01-02"]
    assert list(loaded.rejected) == [5]


def test_scheduled_entries_are_skipped():
    loaded = load_statement(RUNNING + "Lançamentos futuros;;;\n20/12/2025;Luz;-9,00;\n")
    assert (len(loaded.events), loaded.skipped, len(loaded.warnings)) == (4, [7], 1)


@pytest.mark.parametrize("bank", ["sicoob", "xp"])
def test_a_statement_without_its_client_asks_for_one(bank):
    with pytest.raises(UnreadableError, match="--client"):
        load(EXPORTS[bank])


BILL = "Fatura\nData;Descrição;Valor\n01/12/2025;Loja;10,00\n"


@pytest.mark.parametrize(
    ("content", "moves"),
    [
        (
            "Extrato de conta\nLimite do cartão;5,00\nData;Histórico;Valor\n01/12/2025;a;2,00\n02/12/2025;b;-1,00\n",
            [200, -100],
        ),
        ("Extrato do cartão\nDébito em conta corrente\nData;Histórico;Valor\n01/12/2025;a;2,00\n", [-200]),
        (
            "Data;Descrição;Valor;Saldo do dia\n01/12/2025;a;-1,00;8,00\n01/12/2025;a;-1,00;8,00\n",
            [-100, -100],
        ),
        (
            "Data;Estabelecimento;Tipo;Valor\n01/12/2025;a;Crédito;2,00\n02/12/2025;b;Crédito;1,00\n",
            [-200, -100],
        ),
        ("Data;Estabelecimento;Tipo;Valor\n01/12/2025;Pagamento;Crédito;2,00\n", [200]),
        ("Fatura\nData;Descrição;Moeda;Valor;Valor em reais\n01/12/2025;a;USD;1,00;5,50\n", [-550]),
        ("Fatura\nData;Descrição;US$;R$\n01/12/2025;a;1,00;5,50\n", [-550]),
        ("Dt. Lanç.;Situação;Vlr. Crédito;Vlr. Débito\n01/12/2025;Enviada;;1,00\n", [-100]),
        ("Extrato\nData;Histórico;Valor\n01/12/2025;a;\u20141,00\n02/12/2025;b;2,00+\n", [-100, 200]),
        (BILL + "BIA M. SILVA;;9999\n02/12/2025;Bar;1,00", [-1000, -100]),
        (
            BILL + "02/12/2025;Subtotal ANA SILVA;10,00\n02/12/2025;Total do cartão final 1234;10,00\n",
            [-1000],
        ),
        (
            BILL + "02/12/2025;Total de compras nacionais;10,00\n02/12/2025;Saldo a transportar;10,00\n",
            [-1000],
        ),
        (BILL + "Compras parceladas - próximas faturas\n01/12/2025;Loja 2/2;10,00\n", [-1000]),
        (
            BILL + "Lançamentos Futuros (Próximos 30 dias)\nData;Descrição;Valor\n09/12/2025;Luz;3,00\n",
            [-1000],
        ),
    ],
    ids=lambda value: "",
)
def test_more_traps_of_statements_and_bills(content, moves):
    loaded = load_statement(content)
    assert (loaded.moves, loaded.rejected, set(loaded["currency"])) == (moves, {}, {"BRL"})


@pytest.mark.parametrize("cut", ["1", "1.", "1.2", "1.234", "1.234,", "1.234,5"])
def test_a_statement_cut_inside_its_last_amount_does_not_post_it(cut):
    loaded = load_statement(f"{BILL}02/12/2025;Bar;{cut}")
    assert (loaded.moves, list(loaded.rejected)) == ([-1000], [4])


def test_a_date_with_no_year_falls_in_the_months_before_the_bill_is_due():
    loaded = load_statement(
        "Fatura\nVencimento:;10/01/2026\nData;Descrição;Valor\n28 DEZ;a;1,00\n02/01;b;1,00\n11/01;c;1,00\n"
    )
    assert [f"{from_micros(date):%F}" for date in loaded["date"]] == ["2025-12-28", "2026-01-02"]
    assert list(loaded.rejected) == [6]


def test_a_shop_named_total_is_a_purchase_in_an_ofx_too():
    assert load_statement(ofx(statement(transaction("-1.00", memo="TOTAL")))).moves == [-100]


@pytest.mark.parametrize("batch_rows", [1, 1000])
def test_the_latest_entries_repeat_the_period_but_another_holders_section_does_not(batch_rows):
    again = "Data;Descrição;Valor\n01/12/2025;Loja;10,00\n01/12/2025;Loja;10,00\n01/12/2025;Bar;10,00\n"
    loaded = load_statement(f"{BILL}Últimos Lançamentos\n{again}", batch_rows=batch_rows)
    assert ([event["line"] for event in loaded.events], loaded.skipped, len(loaded.warnings)) == (
        [3, 7, 8],
        [6],
        1,
    )
    assert len(load_statement(f"{BILL}Bia Silva\n{again}", batch_rows=batch_rows).events) == 4
