"""The HTTP client's limits, and the errors that it turns every failure into."""

import gzip
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import format_datetime
from itertools import chain, repeat

import httpx
import pytest

from lastro.core.errors import RefusedError, UnavailableError, UnreadableError
from lastro.core.http import MAX_RESPONSE_BYTES, HttpClient, Reply, with_parameters
from lastro.core.times import now
from tests.support.servers import DROP, Response, Wire, in_turn, serving

OK = b"HTTP/1.1 200 OK\r\n"
GZIP = {"Content-Encoding": "gzip"}


def get(server, timeout=30):
    with HttpClient(server.url, timeout=timeout) as client:
        return client.request("GET", server.url)


def reply(status=200, body=b"", **headers):
    return Reply(status, httpx.Headers({k.replace("_", "-"): v for k, v in headers.items()}), body)


def dripping(start, piece):
    yield start
    for _ in range(500):
        time.sleep(0.02)
        yield piece


@pytest.mark.parametrize("status", [408, 409, 425, 429, 500, 503, 529])
def test_a_status_that_may_pass_is_unavailable(status):
    with pytest.raises(UnavailableError, match=f"HTTP {status}"):
        reply(status).raise_for_status()


@pytest.mark.parametrize("status", [304, 400, 401, 403, 404, 423])
def test_any_other_failure_is_a_refusal(status):
    with pytest.raises(RefusedError, match=f"HTTP {status}"):
        reply(status).raise_for_status()


def test_a_reason_quotes_a_short_masked_line_of_the_body():
    reason = reply(400, b"cpf 52998224725\n\x1b[2J" + b"x" * 999).describe()
    assert reason.startswith('HTTP 400: "cpf ***.982.247-**  [2Jx')
    assert len(reason) < 200


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("Wed, 21 Oct 2015 07:28:00 GMT", 0),
        ("Fri, 31 Dec 9999 23:59:59 -0300", None),
        ("soon", None),
        ("-1", None),
        ("", None),
    ],
)
def test_retry_after_is_seconds_or_a_date_or_is_ignored(value, seconds):
    assert reply(retry_after=value).retry_after == seconds


def test_a_retry_after_date_counts_from_now():
    date = format_datetime(now() + timedelta(hours=1), usegmt=True)
    assert reply(retry_after=date).retry_after == pytest.approx(3600, abs=120)


@pytest.mark.parametrize(
    ("header", "link"),
    [
        ('</1>; rel="prev", </3>; rel="next"', "/3"),
        ("</3>; REL=Next", "/3"),
        ('</3>; rel="next last"', "/3"),
        ('</e;v=2?ids=1,2>; title="page=<3>"; rel=next', "/e;v=2?ids=1,2"),
        ('</1>; rel="prev"', None),
    ],
)
def test_the_next_link_is_found_in_any_valid_link_header(header, link):
    assert reply(link=header).next_link == link


def test_setting_a_parameter_leaves_the_others_byte_for_byte():
    url = httpx.URL("http://127.0.0.1/e?all&city=S%E3o&a=1&a=2&page=1")
    assert with_parameters(url, {"page": 2}).query == b"all&city=S%E3o&a=1&a=2&page=2"


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_is_inflated(serve, encoding, pack):
    assert get(serve(in_turn(Response(pack(b"[1]"), headers={"Content-Encoding": encoding})))).body == b"[1]"


@pytest.mark.parametrize(
    "answer",
    [
        DROP,
        Wire([b"not HTTP\r\n\r\n"]),
        Wire([OK, b"Content-Length: 9\r\n\r\n[]"]),
        Wire([OK, b"Transfer-Encoding: chunked\r\n\r\n2\r\n[]\r\n"]),
        Response(b"not gzip", headers=GZIP),
        Response(gzip.compress(b"[]")[:-4], headers=GZIP),
    ],
)
def test_a_broken_reply_is_a_failure_that_may_have_had_an_effect(serve, answer):
    with pytest.raises(UnavailableError) as failure:
        get(serve(in_turn(answer)))
    assert failure.value.reached


def test_a_refused_connection_surely_had_no_effect():
    with serving(in_turn([])) as closed:
        pass
    with pytest.raises(UnavailableError, match="sem conexão") as failure:
        get(closed)
    assert not failure.value.reached


@pytest.mark.parametrize(
    "answer",
    [
        lambda: Wire([OK, b"Content-Length: %d\r\n\r\n" % (MAX_RESPONSE_BYTES + 1)]),
        lambda: Wire(chain([OK, b"\r\n"], repeat(b" " * 2**20, 40))),
    ],
    ids=["announced", "unannounced"],
)
def test_a_reply_past_the_size_limit_is_unreadable(serve, answer):
    with pytest.raises(UnreadableError, match="32 MiB"):
        get(serve(in_turn(answer())))


def test_a_gzip_bomb_is_not_inflated_past_the_limit(serve):
    packer = zlib.compressobj(1, wbits=31)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(256)) + packer.flush()
    server = serve(in_turn(Response(bomb, headers=GZIP)))
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableError, match="32 MiB"):
            get(server)
        assert tracemalloc.get_traced_memory()[1] < 4 * MAX_RESPONSE_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("start", "piece"),
    [(OK + b"\r\n", b" "), (OK + b"X-Slow: ", b"x"), (b"", b"HTTP/1.1 102 Processing\r\n\r\n"), (b"", b"")],
    ids=["body", "header", "interim replies", "silence"],
)
def test_the_timeout_covers_the_whole_reply_however_it_drips(serve, start, piece):
    with pytest.raises(UnavailableError, match="timeout"):
        get(serve(in_turn(Wire(dripping(start, piece)))), timeout=0.2)


def test_each_request_on_a_kept_connection_has_its_own_deadline(serve):
    server = serve(in_turn([]))
    with HttpClient(server.url, timeout=1) as client:
        client.request("GET", server.url)
        time.sleep(1.05)
        assert client.request("GET", server.url).status == 200


def test_another_origin_is_never_asked(serve):
    ours, other = serve(in_turn([])), serve(in_turn([]))
    with HttpClient(ours.url, timeout=30) as client:
        for url in (other.url, ours.url.replace("http", "https")):
            with pytest.raises(RefusedError, match=f"outro host .{url}"):
                client.request("GET", url)
    assert ours.requests == other.requests == []


def test_an_unusable_proxy_is_a_refusal(serve, monkeypatch):
    server = serve(in_turn([]))
    monkeypatch.setenv("http_proxy", server.url.replace("http", "ftp"))
    with pytest.raises(RefusedError, match="proxy"):
        get(server)


def test_the_rate_limit_is_shared_by_all_threads(serve):
    server = serve(in_turn([]))
    with HttpClient(server.url, timeout=30, per_second=20) as client, ThreadPoolExecutor(5) as pool:
        began = time.monotonic()
        list(pool.map(client.request, ["GET"] * 5, [server.url] * 5))
    assert time.monotonic() - began >= 4 / 20


def test_a_pause_holds_back_the_next_request(serve):
    server = serve(in_turn([]))
    with HttpClient(server.url, timeout=30) as client:
        began = time.monotonic()
        client.pause(0.1)
        client.request("GET", server.url)
    assert time.monotonic() - began >= 0.1


def test_requests_in_flight_together_share_their_cookies_and_keep_their_connections(serve):
    together = threading.Barrier(3, timeout=60)

    def answer(request):
        together.wait()
        connections.add(threading.current_thread())
        return Response(headers={"Set-Cookie": f"{request.path[1:]}=1"})

    server, connections = serve(answer), set()
    with HttpClient(server.url, timeout=60) as client, ThreadPoolExecutor(3) as pool:
        for _ in range(2):
            list(pool.map(lambda name: client.request("GET", f"{server.url}/{name}"), "abc"))
    assert sorted(server.requests[-1].headers["cookie"].split("; ")) == ["a=1", "b=1", "c=1"]
    assert len(connections) == 3
