"""Every page is read, or the read fails."""

import pytest

from lastro.core.errors import RefusedError, UnavailableError, UnreadableError
from tests.support.servers import EventsApi, Response, in_turn, read_api

ROWS = [{"id": number} for number in range(5)]
NUMBERED = ["pagina", "offset"]


def numbered(rows, past_the_end=None, **envelope):
    """Two rows a page, by page number or by offset, whatever size is asked."""

    def answer(request):
        start = int(request.query.get("offset") or (int(request.query.get("page", 1)) - 1) * 2)
        if start >= len(rows) and past_the_end:
            return past_the_end
        return {"data": rows[start : start + 2], **envelope}

    return answer


@pytest.mark.parametrize("count", [0, 1, 4, 5])
@pytest.mark.parametrize(
    ("style", "kind"),
    [
        ("links.next", "link"),
        ("next", "link"),
        ("header", "link"),
        ("plain", "pagina"),
        ("plain", "offset"),
        ("cursor", "cursor"),
    ],
)
def test_every_kind_of_paging_reads_every_row_once(serve, style, kind, count):
    assert read_api(serve(EventsApi(ROWS[:count], style=style)), paginacao=kind) == ROWS[:count]


@pytest.mark.parametrize(
    ("first", "path"),
    [
        ({"data": [], "next": "?p=2"}, "/v1/eventos"),
        ({"data": [], "links": {"next": {"href": "../v2/e?p=2"}}}, "/v2/e"),
        ({"data": [], "paging": {"next": "/e?p=2"}}, "/e"),
        (Response([], headers={"Link": "<page2>; rel=next"}), "/v1/page2"),
    ],
)
def test_a_relative_link_is_followed_even_from_an_empty_page(serve, first, path):
    server = serve(in_turn(first, ROWS))
    assert read_api(server, "/v1/eventos") == ROWS
    assert server.requests[1].path == path


def test_a_link_is_kept_intact(serve):
    server = serve(in_turn({"data": [], "next": "?pagination-key=a%2Fb+c&all"}, []))
    read_api(server)
    assert server.requests[1].raw_query == "pagination-key=a%2Fb+c&all"


@pytest.mark.parametrize("end", [None, "", {"href": None}])
def test_an_empty_link_is_the_end(serve, end):
    assert read_api(serve(in_turn({"data": ROWS, "links": {"next": end}}))) == ROWS


def test_the_link_or_cursor_may_be_at_a_stated_path(serve):
    server = serve(in_turn({"data": [], "m": {"depois": 7}}, {"data": ROWS}))
    paging = {"tipo": "cursor", "caminho_proximo": "m.depois", "parametro": "after"}
    assert read_api(server, paginacao=paging) == ROWS
    assert server.requests[1].query["after"] == "7"


def test_a_cursor_is_found_beside_nested_rows(serve):
    server = serve(in_turn({"r": {"itens": ROWS[:2], "next_cursor": "b"}}, {"r": {"itens": ROWS[2:]}}))
    assert read_api(server, paginacao="cursor", caminho_registros="r.itens") == ROWS


@pytest.mark.parametrize("kind", [*NUMBERED, "cursor"])
def test_has_more_false_is_the_end(serve, kind):
    server = serve(in_turn({"data": ROWS, "next_cursor": "b", "has_more": False}))
    assert read_api(server, paginacao=kind) == ROWS
    assert len(server.requests) == 1


def test_page_parameters_have_the_stated_names_and_start(serve):
    server = serve(in_turn([]))
    paging = {"tipo": "pagina", "parametro": "p", "primeira": 0, "parametro_tamanho": "n", "tamanho": 50}
    read_api(server, paginacao=paging, parametro_inicio=None, parametro_fim=None)
    assert server.requests[0].query == {"p": "0", "n": "50"}


@pytest.mark.parametrize("kind", NUMBERED)
def test_a_short_page_is_not_the_end(serve, kind):
    assert read_api(serve(numbered(ROWS)), paginacao={"tipo": kind, "tamanho": 1000}) == ROWS


@pytest.mark.parametrize("says", [{"has_more": True}, {"totalPages": 2}])
def test_an_empty_page_is_not_the_end_when_the_reply_says_so(serve, says):
    pages = {"1": {"data": [], **says}, "2": {"data": ROWS}}
    assert read_api(serve(lambda r: pages.get(r.query["page"], [])), paginacao="pagina") == ROWS


@pytest.mark.parametrize("kind", NUMBERED)
@pytest.mark.parametrize(
    "wrong", [{"totalRecords": 2}, {"total_count": 0}, {"totalPages": 1}, {"next": None}]
)
def test_a_total_that_is_too_small_loses_no_row(serve, kind, wrong):
    assert read_api(serve(numbered(ROWS, **wrong)), paginacao=kind) == ROWS


@pytest.mark.parametrize("kind", NUMBERED)
def test_a_total_that_the_pages_never_reach_fails_the_read(serve, kind):
    with pytest.raises(UnavailableError, match="mais registros do que os 5"):
        read_api(serve(numbered(ROWS, meta={"totalRecords": 9})), paginacao=kind)


@pytest.mark.parametrize(
    "past", [Response(status=404), Response(status=422), {"data": None}, {"data": ROWS[4:]}]
)
def test_past_the_stated_end_a_server_may_refuse_or_give_its_last_page_again(serve, past):
    assert read_api(serve(numbered(ROWS, past, totalRecords=5)), paginacao="pagina") == ROWS


def test_a_missing_page_is_a_failure_where_no_end_was_stated(serve):
    with pytest.raises(RefusedError, match="página 4: HTTP 404"):
        read_api(serve(numbered(ROWS, Response(status=404))), paginacao="pagina")


@pytest.mark.parametrize("kind", ["link", "cursor"])
@pytest.mark.parametrize(
    "page",
    [
        {"data": ROWS, "has_more": True},
        {"data": ROWS, "meta": {"totalRecords": 6}},
        {"data": ROWS, "meta": {"totalPages": 1, "totalRecords": 6}},
        {"data": ROWS, "page": 1, "total": 6},
        {"data": ROWS, "next_page": 2},
        {"data": ROWS, "next": {"url": "/2"}},
        Response(ROWS, headers={"X-Total-Count": 6}),
    ],
)
def test_more_rows_with_no_way_to_them_fail_the_read(serve, kind, page):
    with pytest.raises(UnreadableError, match=r"api\.paginacao"):
        read_api(serve(in_turn(page)), paginacao=kind)


@pytest.mark.parametrize(
    ("style", "paging"),
    [
        ("cursor", "link"),
        ("header", "cursor"),
        ("links.next", "cursor"),
        ("next", {"caminho_proximo": "nxt"}),
    ],
)
def test_the_wrong_paging_settings_fail_rather_than_read_one_page(serve, style, paging):
    with pytest.raises(UnreadableError, match=r"api\.paginacao"):
        read_api(serve(EventsApi(ROWS, style=style)), paginacao=paging)


def test_a_bare_total_may_be_money(serve):
    assert read_api(serve(in_turn({"data": ROWS, "total": 990}))) == ROWS


@pytest.mark.parametrize("kind", NUMBERED)
@pytest.mark.parametrize("says", [{}, {"totalRecords": 6}, {"totalPages": 2}, {"has_more": True}])
def test_a_server_that_ignores_the_paging_parameter_fails_the_read(serve, kind, says):
    with pytest.raises(UnreadableError, match="ignora o parâmetro"):
        read_api(serve(in_turn({"data": ROWS[:2], **says})), paginacao=kind)


def test_ever_new_links_to_the_same_rows_fail_the_read(serve):
    server = serve(lambda request: {"data": ROWS, "next": f"?p={len(server.requests)}"})
    with pytest.raises(UnreadableError, match="ignora o parâmetro"):
        read_api(server)


@pytest.mark.parametrize("says", [{}, {"totalRecords": 6}])
def test_a_few_equal_pages_may_be_real(serve, says):
    assert len(read_api(serve(numbered(ROWS[:1] * 6, **says)), paginacao="pagina")) == 6


def test_links_in_a_circle_fail_the_read(serve):
    server = serve(in_turn(*({"data": [], "next": f"?p={page}"} for page in (2, 3, 2))))
    with pytest.raises(UnreadableError, match=r"página 3: .* já lida"):
        read_api(server)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("link", "abc"),
        ("link", "http://127.0.0.1:x/"),
        ("link", "/\ud800"),
        ("cursor", "\ud800"),
        ("cursor", "x" * 70_000),
    ],
    ids=["word", "bad port", "surrogate link", "surrogate cursor", "long cursor"],
)
def test_a_link_or_cursor_that_makes_no_url_fails_the_read(serve, kind, value):
    with pytest.raises(UnreadableError, match="link"):
        read_api(serve(in_turn({"data": ROWS, "next": value})), paginacao=kind)


@pytest.mark.parametrize(("style", "kind"), [("next", "link"), ("plain", "pagina")])
def test_a_read_may_have_max_paginas_of_rows_and_no_more(serve, style, kind):
    server = serve(EventsApi(ROWS, style=style))
    assert read_api(server, paginacao={"tipo": kind, "max_paginas": 3}) == ROWS
    with pytest.raises(UnreadableError, match="limite de 2 páginas"):
        read_api(server, paginacao={"tipo": kind, "max_paginas": 2})


def test_endless_empty_pages_fail_the_read(serve):
    with pytest.raises(UnreadableError, match="1000 páginas vazias"):
        read_api(serve(in_turn({"data": [], "has_more": True})), paginacao="pagina")


def changed_after_the_first_page(api, change):
    def second(request):
        change()
        return api(request)

    return in_turn(api, second, api)


@pytest.mark.parametrize("kind", NUMBERED)
@pytest.mark.parametrize(
    "shift",
    [lambda rows: rows.pop(0), lambda rows: rows.insert(0, {"id": 9}), lambda rows: rows.append(rows.pop(0))],
    ids=["removed", "inserted", "moved"],
)
def test_a_list_that_shifted_is_read_again(serve, kind, shift):
    rows = list(ROWS)
    server = serve(changed_after_the_first_page(numbered(rows), lambda: shift(rows)))
    assert read_api(server, paginacao=kind) == rows != ROWS


def test_a_list_read_by_links_is_read_again_when_its_total_shows_a_shift(serve):
    api = EventsApi(ROWS)

    def counted(request):
        return api(request) | {"meta": {"totalRecords": len(api.rows)}}

    assert read_api(serve(changed_after_the_first_page(counted, lambda: api.rows.pop(0)))) == ROWS[1:]


def test_a_list_that_never_settles_fails_the_read(serve):
    rows = list(ROWS)

    def rotating(request):
        rows.append(rows.pop(0))
        return numbered(rows)(request)

    with pytest.raises(UnavailableError, match=r"a lista mudou .* 3 leituras"):
        read_api(serve(rotating), paginacao="offset")


@pytest.mark.parametrize(("style", "kind", "requests"), [("plain", "pagina", 7), ("next", "link", 3)])
def test_only_numbered_pages_are_fetched_twice(serve, style, kind, requests):
    server = serve(EventsApi(ROWS, style=style))
    read_api(server, paginacao=kind)
    assert len(server.requests) == requests


@pytest.mark.parametrize("kind", ["link", *NUMBERED])
def test_an_estimated_total_can_be_ignored(serve, kind):
    server = serve(numbered(ROWS[:2], meta={"totalRecords": 99, "totalPages": 50}))
    assert read_api(server, paginacao={"tipo": kind, "conferir_total": False}) == ROWS[:2]
