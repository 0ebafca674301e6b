"""The guard, by classifying addresses and on loopback. Nothing here connects anywhere else."""

import socket

import pytest

from lastro.browser.executors.proxy import GuardProxy
from lastro.browser.guard import Guard
from lastro.core.errors import UsageError
from tests.support.browser import run_without_prefect, step

LOCAL = (
    "localhost app.localhost LOCALHOST. 127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 "
    "192.168.1.1 169.254.0.1 100.64.0.1 224.0.0.1 [::1] [::] [fe80::1] [fd00::1] [::ffff:10.0.0.1] "
    "[64:ff9b::a00:1] example.com@127.0.0.1 127.0.0.1\\@example.com"
)


def code(url, *allowed):
    return (refusal := Guard(allowed).refusal_of(url)) and refusal.code


@pytest.mark.parametrize("host", LOCAL.split())
def test_with_no_list_a_local_address_is_refused_however_it_is_spelled(host):
    assert code(f"http://{host}/") == "private_address"


@pytest.mark.parametrize(
    "url", ["file:///x", "javascript:alert(1)", "data:text/html,x", "chrome://version", "ws://a.b", "http://"]
)
def test_only_web_addresses_are_opened(url):
    assert code(url) == "bad_scheme"


@pytest.mark.parametrize(
    ("url", "allowed", "passes"),
    [
        ("https://example.com", [], True),
        ("https://Example.com./a", ["example.com"], True),
        ("https://www.example.com", ["example.com"], False),
        ("https://www.example.com", ["*.example.com"], True),
        ("https://badexample.com", ["*.example.com"], False),
        ("https://example.com.other.test", ["example.com"], False),
        ("https://example.com", ["example.com:443"], True),
        ("http://127.0.0.1:81", ["127.0.0.1:80"], False),
        ("http://[::1]:81", ["[::1]:81"], True),
        ("https://ação.example", ["https://ação.example/x"], True),
    ],
)
def test_a_list_allows_its_hosts_and_no_others(url, allowed, passes):
    assert (code(url, *allowed) is None) == passes


@pytest.mark.parametrize("text", ["", "a:b", "*", "a b", "a.b:99999"])
def test_a_wrong_entry_is_refused(text):
    with pytest.raises(UsageError, match="--allow"):
        Guard([text])


def test_a_name_with_a_private_address_is_refused(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("127.0.0.1", 80))])
    assert Guard().addresses("inside.example", 80).code == "private_address"


def test_the_proxy_connects_only_where_the_guard_says_and_cuts_when_it_changes(other_site):
    def connect():
        tunnel = socket.create_connection(("127.0.0.1", proxy.port))
        tunnel.sendall(b"\5\1\0\5\1\0\3\x09127.0.0.1" + other_site.server.server_port.to_bytes(2))
        return tunnel, tunnel.recv(12, socket.MSG_WAITALL)[3] == 0

    proxy = GuardProxy(guard := Guard())
    refused, granted = connect()
    assert (granted, guard.refusals[0].code) == (False, "private_address")
    guard.allowed = Guard([other_site.host]).allowed
    tunnel, granted = connect()
    guard.allowed = Guard(["127.0.0.1:1"]).allowed
    proxy.cut_refused()
    assert (granted, tunnel.recv(1)) == (True, b"")
    for each in (refused, tunnel, proxy):
        each.close()


def test_loopback_is_refused_by_default_before_any_browser_starts(other_site, home):
    done = run_without_prefect(plan=[step("NAVIGATE", url=other_site.url)])
    assert (done.status, other_site.server.requests, list(home.glob("browser/sessions/*"))) == (
        "failed",
        [],
        [],
    )
    assert "--allow" in done.report
