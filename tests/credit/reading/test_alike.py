"""Rows that are read in bulk are those that the JSON decoder gives, on seeded and damaged text."""

import json
import random
from decimal import Decimal

import httpx
import pytest

from data_contracts.credit_sources import Api
from lastro.core.errors import UnavailableError, UnreadableError
from lastro.core.http import Reply
from lastro.credit import raw
from lastro.credit.reading import alike, json_files, paging
from tests.support.office import api_source, parts, row
from tests.support.servers import in_turn, read_api

VALUES = [
    *("19.99", "-0", "0.10", "1e2", "-1.5E-3", "123456789012345678901234.567", "null", "true", "false"),
    *('""', '"19.99"', '"00012345601"', '"null"', '"ação 💳"', '" a: b, {c} [d] "', r'"\u00e7\n\/"'),
    *(r'"a\"b"', r'"\\"', r'"\ud83d\udcb3"', r'"\ud83d"', r'"\u001e1"', r'"\u0000"'),
]
ODD_VALUES = ['":"', r'"a\":1"', "NaN", "01", "1.", "+1", r'"\x"', '"\t"', "[]", "[1.0]", "{}", '{"a":1}']
FORMS = [
    '{"a":%,"b":%,"c":%}',
    '{"c": %, "a": %}',
    '{ "v": {"x": %, "y": {"z": % } } , "a": % }',
    r'{"descri\u00e7\u00e3o":%,"ação":%,"q\"\\":%,"n":{"data":%}}',
]
ODD_FORMS = ['{"a":%,"a":%}', '{"a":{"b":%},"a":%}', '{"":%}', '{"a" :%}', r'{"\u001eline":%}', "%", "", "{}"]
ODD_FORMS.append(f'{{"{"k" * (raw.LONGEST_PATH + 1)}":{{"a":%}}}}')


def written_rows(rng, odd):
    usual, rows = rng.choice(FORMS * 6 + ODD_FORMS), []
    for _ in range(rng.randint(2, 8)):
        first, *rest = (rng.choice(FORMS + ODD_FORMS) if rng.random() < odd else usual).split("%")
        text = first + "".join(rng.choice(ODD_VALUES if rng.random() < odd else VALUES) + x for x in rest)
        rows.append(damaged(rng, text) if rng.random() < odd else text)
    return rows


def damaged(rng, text):
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(["", *'"\\:,{}[] 0-.en\n']) + text[at + rng.randint(0, 1) :]


@pytest.fixture
def in_bulk(monkeypatch):
    """How many rows each table that was cut from text had."""
    counts, table = [], alike.Form.table
    monkeypatch.setattr(alike.Form, "table", lambda *given: counts.append(len(given[3])) or table(*given))
    return counts


def test_lines_give_the_table_that_decoding_each_gives(in_bulk):
    rng = random.Random(1)
    for _ in range(400):
        text = "\n".join(written_rows(rng, rng.choice([0, 0.05, 0.2]))) + rng.choice(["", "\n", "\n\n"])
        table = json_files.lines_table(text, 7)
        table.validate(full=True)
        assert table.equals(json_files.decoded_lines(enumerate(text.split("\n"), 7))), text
    assert len(in_bulk) > 150


def test_a_broken_line_among_thousands_is_alone_in_being_decoded(in_bulk):
    lines = [f'{{"cpf":"00{n}","valor":{n}.10}}\n' for n in range(2500)]
    lines[1700] = '{"cpf":"001","valor":1,10}\n'
    table = json_files.lines_table("".join(lines), 1)
    assert table[raw.LINE].to_pylist() == list(range(1, 2501))
    assert raw.cells(table[1700:1702]) == [
        raw.broken(lines[1700][:-1], "JSON inválido na coluna 24"),
        {"cpf": "001701", "valor": raw.LITERAL + "1701.10"},
    ]
    assert in_bulk == [2498]  # the first is the model


ENVELOPES = [
    ("[%]", None),
    ('{"data":[%],"links":{"next":"/2"},"meta":{"total_count":99}}', None),
    ('{"has_more": true, "a": {"b": [\n %\n ]}}', "a.b"),
    ('{"meta":{"data":[%]},"data":[{"a":1}]}', None),
    ('{"data":[%],"data":[]}', None),
    ('[{"data":[%]}]', None),
    ("[%]", "data"),
]


def page_read(body, path, *, in_bulk):
    reply, api = Reply(200, httpx.Headers(), body.encode()), Api(caminho_registros=path)
    try:
        page = paging.read_page(httpx.URL("http://127.0.0.1/"), reply, api, in_bulk=in_bulk)
    except UnreadableError as error:
        return str(error)
    rows, lines = page.rows, list(range(len(page.rows)))
    if isinstance(rows, alike.Written):
        table = rows.form.table(rows.text, rows.between, lines)
        assert raw.table(rows.decoded(), lines).equals(table)
        assert rows.first() == rows.decoded()[0]
    else:
        table = raw.table(rows, lines)
    return table, page.total, page.has_more, page.names_a_next_page


def test_a_page_gives_the_rows_or_the_error_that_decoding_it_gives(in_bulk):
    rng = random.Random(2)
    for _ in range(500):
        envelope, path = rng.choice(ENVELOPES)
        rows = rng.choice([",", ", ", ",\n  "]).join(written_rows(rng, rng.choice([0, 0, 0.05])))
        body = envelope.replace("%", rows + rng.choice(["", "", "", "", ",", "{}"]))
        body = damaged(rng, body) if rng.random() < 0.2 else body
        assert page_read(body, path, in_bulk=True) == page_read(body, path, in_bulk=False), body
    assert len(in_bulk) > 50


def test_pages_of_different_forms_keep_their_order(serve):
    pages = [[{"a": 1}, {"a": 2}], [{"a": 3, "b": [4]}], [{"b": "5"}, {"b": "6"}], [{"a": 7}, {"a": 8}]]
    server = serve(in_turn(*({"data": rows, "next": f"/{n}"} for n, rows in enumerate(pages)), []))
    assert read_api(server) == [each for rows in pages for each in rows]


def numbered(*reads):
    """Each read has three pages of two rows and an empty one, and is then fetched again less the last."""
    answers = []
    for first, again in reads:
        answers += [first[:2], first[2:4], first[4:], [], again[:2], again[2:4], again[4:]]
    return in_turn(*answers)


SIX = [{"id": n, "valor": "1.00"} for n in range(6)]
REORDERED = [dict(reversed(each.items())) for each in SIX]


@pytest.mark.parametrize("again", [REORDERED, [*SIX, {"id": 6, "valor": "1.00"}], [*SIX, {"outro": []}]])
def test_a_page_in_other_words_or_with_more_at_its_end_has_not_changed(serve, again):
    server = serve(numbered((SIX, again)))
    assert read_api(server, paginacao="pagina") == SIX
    assert len(server.requests) == 7


@pytest.mark.parametrize("rows", [SIX, REORDERED])
def test_one_changed_cent_in_a_later_batch_is_noticed(serve, rows):
    changed = [*rows[:5], rows[5] | {"valor": "1.01"}]
    with pytest.raises(UnavailableError, match="página 3: a lista mudou"):
        read_api(serve(numbered(*[(SIX, changed)] * 3)), paginacao="pagina")


def test_a_last_page_that_comes_again_in_other_words_is_not_counted_twice(serve):
    server = serve(in_turn({"data": SIX, "total_pages": 1}, {"data": REORDERED, "total_pages": 1}))
    assert read_api(server, paginacao="pagina") == SIX


def test_a_batch_that_cannot_be_stored_fails_the_read_though_later_pages_are_sound(serve):
    wide = [dict.fromkeys(map(str, range(raw.MAX_COLUMNS + 1)), "")] * 3
    with pytest.raises(UnreadableError, match="campos distintos"):
        read_api(serve(in_turn({"data": wide, "next": "/2"}, SIX[:1])))


def test_amounts_beyond_a_floats_digits_reach_the_balance(desk, serve, in_bulk):
    rows = [row("VALUE", referencia_externa=reference) for reference in "ab"]
    body = json.dumps(rows).replace('"VALUE"', "900719925474099.37", 1).replace('"VALUE"', "0.01")
    assert parts(desk.run(api_source(serve(in_turn(body.encode()))))) == {"aplicados": 2}
    assert desk.balance() == Decimal("900719925474099.38")
    assert in_bulk == [2]
