from datetime import date, timedelta
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.ledger_reading import Duvida
from lastro.ledger.language import read
from lastro.ledger.language.cues import TAGS

TODAY = date(2026, 3, 18)
MONTHS = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"


def spelt(number):
    """Up to 999,999, in words."""
    small = "- um dois três quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis"
    small += " dezessete dezoito dezenove"
    tens = "- - vinte trinta quarenta cinquenta sessenta setenta oitenta noventa"
    hundreds = (
        "- cento duzentos trezentos quatrocentos quinhentos seiscentos setecentos oitocentos novecentos"
    )
    if number < 20 or number == 100:
        return "cem" if number == 100 else small.split()[number]
    unit = 1000 if number >= 1000 else 100 if number >= 100 else 10
    count, rest = divmod(number, unit)
    if unit == 1000:
        head = "mil" if count == 1 else f"{spelt(count)} mil"
    else:
        head = (hundreds if unit == 100 else tens).split()[count]
    return f"{head} e {spelt(rest)}" if rest else head


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 999_999), st.integers(0, 99), st.sampled_from(["gastei {} no mercado", "aluguel {}"]))
def test_any_amount_reads_back(reais, cents, frame):
    in_words = f"{spelt(reais)} reais" + (f" e {spelt(cents)} centavos" if cents else "")
    for typed in (
        f"{reais},{cents:02}",
        f"{reais}.{cents:02}",
        f"R$ {reais:_},{cents:02}".replace("_", "."),
        in_words,
    ):
        (draft,) = read(frame.format(typed), TODAY).rascunhos
        assert draft.valor == reais + Decimal(cents) / 100, typed


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dates(date(2020, 1, 1), date(2040, 1, 1)), st.integers(0, 364))
def test_any_past_date_reads_back(today, back):
    day = today - timedelta(back)
    named = f"{day.day} de {MONTHS.split()[day.month - 1]}"
    for typed in (
        f"{day:%d/%m}",
        f"{day:%d/%m/%y}",
        str(day),
        named,
        f"{named} de {day.year}",
        f"há {back} dias",
    ):
        (draft,) = read(f"{typed} gastei 45 no mercado", today).rascunhos
        assert (draft.data, draft.valor) == (day, 45), typed


PIECES = "0 1 3 10 13 99 45,90 1.000 0,001 99999999999999999 mil k meio % 31/02 3/10 40-50 0/0/0"
PIECES += " 1º 00o 12:30 dia de e , ? +"
WORDS = st.sampled_from([*PIECES.split(), "uber", "ontem", "sexta", "março", "muda", "pra", "era", "\n"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.text(max_size=40) | st.lists(WORDS | st.sampled_from(sorted(TAGS)), max_size=10).map(" ".join),
    st.lists(st.sampled_from(["valor", "categoria", "data", "parcelas", "tipo", "fato"]), max_size=2),
)
def test_any_text_is_read_and_a_draft_without_doubts_is_complete(text, expected):
    reading = read(text, TODAY, expecting=[Duvida(campo=campo, motivo="ausente") for campo in expected])
    assert bool(reading.rascunhos) == (reading.intencao == "lancar")
    for draft in reading.rascunhos:
        assert draft.duvidas or all((draft.valor, draft.tipo, draft.categoria, draft.data, draft.parcelas))
        assert draft.data is None or draft.data <= TODAY
