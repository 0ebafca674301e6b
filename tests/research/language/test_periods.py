from datetime import date

import pytest

from lastro.research.language import parse_period

WEDNESDAY = date(2026, 12, 23)


def days(text, today=WEDNESDAY):
    _, period = parse_period(text, today)
    return str(period.inicio), str(period.fim), period.movel


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("hj", "2026-12-23"),
        ("agora", "2026-12-23"),
        ("ontem", "2026-12-22"),
        ("anteontem", "2026-12-21"),
        ("amanhã", "2026-12-24"),
        ("na sexta", "2026-12-18"),
        ("segunda-feira", "2026-12-21"),
        ("quarta passada", "2026-12-16"),
        ("terça da semana passada", "2026-12-15"),
        ("15/03", "2026-03-15"),
        ("30/12", "2025-12-30"),
        ("15/03/24", "2024-03-15"),
        ("2024-02-29", "2024-02-29"),
        ("15 de março", "2026-03-15"),
        ("1º de maio de 2023", "2023-05-01"),
        ("no dia 28", "2026-11-28"),
        ("há 2 anos", "2024-12-23"),
    ],
)
def test_one_day(text, day):
    assert days(text) == (day, day, False)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("em março", "2026-03-01", "2026-03-31"),
        ("dezembro", "2026-12-01", "2026-12-23"),
        ("fev/24", "2024-02-01", "2024-02-29"),
        ("maio do ano passado", "2025-05-01", "2025-05-31"),
        ("3T25", "2025-07-01", "2025-09-30"),
        ("1º trimestre de 2024", "2024-01-01", "2024-03-31"),
        ("segundo semestre de 2025", "2025-07-01", "2025-12-31"),
        ("último trimestre de 2024", "2024-10-01", "2024-12-31"),
        ("2024", "2024-01-01", "2024-12-31"),
        ("2026", "2026-01-01", "2026-12-23"),
        ("2030", "2030-01-01", "2030-12-31"),
        ("entre 10 e 15 de março", "2026-03-10", "2026-03-15"),
        ("entre janeiro e março de 2024", "2024-01-01", "2024-03-31"),
        ("de novembro a fevereiro", "2025-11-01", "2026-02-28"),
        ("de 2020 a 2023", "2020-01-01", "2023-12-31"),
        ("2020-2023", "2020-01-01", "2023-12-31"),
        ("de 01/01/2024 até 31/03/2024", "2024-01-01", "2024-03-31"),
        ("no ano até novembro", "2026-01-01", "2026-11-30"),
        ("desde 2020", "2020-01-01", "2026-12-23"),
        ("desde o começo do ano", "2026-01-01", "2026-12-23"),
        ("essa semana", "2026-12-21", "2026-12-23"),
        ("esse mês", "2026-12-01", "2026-12-23"),
        ("ytd", "2026-01-01", "2026-12-23"),
        ("semana passada", "2026-12-14", "2026-12-20"),
        ("no mês passado", "2026-11-01", "2026-11-30"),
        ("ano passado", "2025-01-01", "2025-12-31"),
        ("ano que vem", "2027-01-01", "2027-12-31"),
    ],
)
def test_named_days(text, first, last):
    assert days(text) == (first, last, False)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("última semana", "2026-12-17"),
        ("último mês", "2026-11-24"),
        ("último trimestre", "2026-09-24"),
        ("últimos 30 dias", "2026-11-24"),
        ("últimos seis meses", "2026-06-24"),
        ("em 12 meses", "2025-12-24"),
        ("hoje, nos últimos 2 anos", "2024-12-24"),
        ("últimos 5 pregões", "2026-12-17"),
        ("nos últimos meses", "2026-06-24"),
        ("1y", "2025-12-24"),
    ],
)
def test_lengths(text, first):
    assert days(text) == (first, "2026-12-23", True)


def test_a_length_from_a_day_that_the_other_month_lacks():
    assert days("último mês", date(2026, 3, 31)) == ("2026-03-01", "2026-03-31", True)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "31/02",
        "30 de fevereiro",
        "2025-02-29",
        "últimos 0 dias",
        "últimos 9999 anos",
        "máxima de 52 semanas",
        "a segunda maior",
        "o marco legal",
        "R$ 2000",
        "15% ao ano",
        "em que ano",
    ],
)
def test_no_period(text):
    assert parse_period(text, WEDNESDAY) is None


def test_the_label_is_the_words_of_the_period():
    assert parse_period("Como foi nos Últimos 6 meses?", WEDNESDAY)[0] == "ultimos 6 meses"
