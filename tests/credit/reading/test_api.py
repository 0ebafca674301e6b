"""What is asked of a source's API, and what is made of its replies."""

import time
from decimal import Decimal

import pytest

from lastro.core.errors import RefusedError, SourceError, UnavailableError, UnreadableError
from tests.support.office import api_source, parts, row
from tests.support.servers import DROP, EventsApi, Response, in_turn, read_api

ROWS = [{"id": "a"}, {"id": "b"}]


def redirect(location):
    return Response(status=302, headers={"Location": location})


def test_the_window_is_asked_in_utc_and_widened_to_whole_seconds(serve):
    server = serve(in_turn([]))
    read_api(server)
    assert server.requests[0].query == {"from": "2025-12-01T00:00:00Z", "to": "2025-12-02T00:00:01Z"}


def test_window_parameters_may_be_renamed_or_left_out(serve):
    server = serve(in_turn([]))
    read_api(server, parametro_inicio="desde", parametro_fim=None, parametros={"conta": 7})
    assert server.requests[0].query == {"desde": "2025-12-01T00:00:00Z", "conta": "7"}


def test_the_endpoints_own_query_is_on_every_page_as_written(serve):
    server = serve(EventsApi(ROWS, style="plain"))
    read_api(server, "/e?cidade=S%E3o&t=1&t=2&todos&from=old&limit=5", paginacao="offset")
    assert {r.raw_query.partition("&from=2025")[0] for r in server.requests} == {
        "cidade=S%E3o&t=1&t=2&todos&limit=5"
    }


def test_extra_headers_are_sent(serve):
    server = serve(in_turn([]))
    read_api(server, cabecalhos={"X-Versao": "2"})
    assert server.requests[0].headers["x-versao"] == "2"


@pytest.mark.parametrize(
    ("body", "path"), [(ROWS, None), ({"data": ROWS}, None), ({"a": {"b": ROWS}}, "a.b")]
)
def test_rows_are_the_body_or_under_data_or_at_the_stated_path(serve, body, path):
    assert read_api(serve(in_turn(body)), caminho_registros=path) == ROWS


@pytest.mark.parametrize(
    ("body", "path"), [({"erro": "x"}, None), ({"data": None}, None), ({"data": {}}, None), (ROWS, "itens")]
)
def test_a_reply_with_no_list_is_not_an_empty_one(serve, body, path):
    with pytest.raises(UnreadableError, match="caminho_registros"):
        read_api(serve(in_turn(body)), caminho_registros=path)


def test_no_content_is_an_empty_list(serve):
    assert read_api(serve(in_turn(Response(status=204)))) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_and_numbers_arrive_exactly(serve, encoding):
    server = serve(in_turn('[{"d": "cartão", "v": 123456789012345.67}]'.encode(encoding)))
    assert read_api(server) == [{"d": "cartão", "v": Decimal("123456789012345.67")}]


@pytest.mark.parametrize(
    ("body", "reason"),
    [(b"", "JSON inválido"), (b'[{"id": 1}', "incompleto"), (b"\x81", "JSON"), (b"[" * 10**5, "níveis")],
    ids=["empty", "cut", "binary", "deep"],
)
def test_an_unreadable_body_fails_the_read_and_is_not_retried(serve, body, reason):
    server = serve(in_turn(body))
    with pytest.raises(UnreadableError, match=f"página 1: .*{reason}"):
        read_api(server)
    assert len(server.requests) == 1


def test_a_row_that_is_too_deep_or_no_object_is_rejected_alone(desk, serve):
    deep = {}
    for _ in range(300):
        deep = {"a": deep}
    result = desk.run(api_source(serve(in_turn([row(), row(extra=deep), 7, None]))))
    assert parts(result) == {"aplicados": 1, "rejeitados": 3}


@pytest.mark.parametrize("failure", [Response(status=429), Response(status=503), DROP])
def test_only_the_page_that_failed_is_asked_again(serve, failure):
    server = serve(in_turn({"data": ROWS[:1], "next": "/2"}, failure, failure, ROWS[1:]))
    assert read_api(server) == ROWS
    assert [request.path for request in server.requests] == ["/eventos", "/2", "/2", "/2"]


@pytest.mark.parametrize(
    ("failure", "kind", "requests"),
    [
        (Response(status=503), UnavailableError, 3),
        (Response(status=429, headers={"Retry-After": 3600}), UnavailableError, 1),
        (Response(status=403), RefusedError, 1),
        (Response(status=302), RefusedError, 1),
    ],
)
def test_a_page_is_tried_only_while_that_can_help(serve, failure, kind, requests):
    server = serve(in_turn(failure))
    with pytest.raises(kind, match=f"página 1: HTTP {failure.status}"):
        read_api(server)
    assert len(server.requests) == requests


def test_a_retry_waits_for_retry_after(serve):
    moments, answer = [], in_turn(Response(status=429, headers={"Retry-After": 0.1}), ROWS)
    read_api(serve(lambda request: moments.append(time.monotonic()) or answer(request)))
    assert moments[1] - moments[0] >= 0.1


def test_pages_are_asked_within_the_rate_limit(serve):
    server, began = serve(EventsApi(ROWS * 3)), time.monotonic()
    read_api(server, requisicoes_por_segundo=5)
    assert time.monotonic() - began >= 2 / 5


def test_five_redirects_are_followed_and_links_start_from_the_last(serve):
    server = serve(in_turn(*[redirect("/v2/e")] * 5, {"data": [], "next": "e?p=2"}, ROWS))
    assert read_api(server) == ROWS
    assert server.requests[-1].path == "/v2/e"


@pytest.mark.parametrize("location", ["/again", "http://[", "http://127.0.0.1:x/", "mailto:x"])
def test_an_endless_or_invalid_redirect_fails_the_read(serve, location):
    with pytest.raises(SourceError, match="página 1"):
        read_api(serve(in_turn(redirect(location))))


def test_an_endpoint_that_cannot_be_asked_fails_its_source_alone(desk, serve):
    server = serve(in_turn([row()]))
    too_long = api_source(server, "longa", endpoint_ou_url=f"{server.url}/{'€' * 15_000}")
    result = desk.run(too_long, api_source(server))
    assert [failed.id_fonte for failed in result.fontes_falhadas] == ["longa"]
    assert desk.balance() == 100
