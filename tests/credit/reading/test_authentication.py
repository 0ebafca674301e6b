"""Each way to prove who we are, and where a secret never goes."""

import base64
import json
import ssl
import time
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from lastro.core.errors import RefusedError, UnavailableError, UnreadableError
from lastro.credit.connections import SavedSecret
from tests.support.office import api_source
from tests.support.servers import EventsApi, Response, in_turn, read_api

SECRET = 'hush/hush+"hush <hush>'
ROWS = [{"id": letter} for letter in "abc"]
BEARER = {"tipo": "bearer", "variavel": "SEGREDO"}
HEADER = BEARER | {"tipo": "chave"}
QUERY = HEADER | {"parametro": "k"}
BASIC = BEARER | {"tipo": "basic", "usuario": "ana"}
ENCODED = base64.b64encode(f"ana:{SECRET}".encode()).decode()


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("SEGREDO", f"{SECRET}\n")


def oauth(issuer, **more):
    return BEARER | {"tipo": "oauth2", "url_token": issuer.url, "id_cliente": "ana", **more}


def tokens(**more):
    return in_turn(*({"access_token": f"token-{number}", **more} for number in range(1, 9)))


def bearers(server):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in server.requests]


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (BEARER, "authorization", f"Bearer {SECRET}"),
        (HEADER, "x-api-key", SECRET),
        (HEADER | {"cabecalho": "X-Chave"}, "x-chave", SECRET),
        (QUERY, "k", SECRET),
        (BASIC, "authorization", f"Basic {ENCODED}"),
    ],
)
def test_the_secret_goes_with_every_page(serve, method, name, value):
    server = serve(EventsApi(ROWS))
    read_api(server, autenticacao=method)
    assert [(request.headers | request.query)[name] for request in server.requests] == [value, value]


def test_a_variable_may_be_in_the_env_file(serve):
    Path(".env").write_text("OUTRO=from-the-file")
    server = serve(in_turn([]))
    read_api(server, autenticacao=BEARER | {"variavel": "OUTRO"})
    assert bearers(server) == ["from-the-file"]


@pytest.mark.parametrize(
    ("value", "reason"),
    [("", "SEGREDO não está"), (" ", "SEGREDO não está"), ("a\nb", "cabeçalho"), ("abc\udcff", "UTF-8")],
)
def test_a_missing_or_unusable_secret_is_refused_before_any_request(serve, monkeypatch, value, reason):
    monkeypatch.setenv("SEGREDO", value)
    server = serve(in_turn([]))
    with pytest.raises(RefusedError, match=reason):
        read_api(server, autenticacao=BEARER)
    assert server.requests == []


def test_a_missing_block_fails_its_source_by_name(desk, serve):
    result = desk.run(api_source(serve(in_turn([])), api={"autenticacao": {"tipo": "bearer", "bloco": "b"}}))
    assert [(f.id_fonte, f.motivo) for f in result.fontes_falhadas] == [("api", "o bloco b não existe")]


def test_a_block_saved_with_a_host_is_sent_to_no_other(serve):
    ours, other = serve(in_turn([])), serve(in_turn([]))
    saved = {"b": SavedSecret("from-the-block", ours.url.removeprefix("http://"))}
    read_api(ours, saved=saved, autenticacao={"tipo": "bearer", "bloco": "b"})
    for server, method in ((other, BEARER), (ours, oauth(other))):
        with pytest.raises(RefusedError, match="só pode ser usado com"):
            read_api(server, saved=saved, autenticacao=method | {"variavel": None, "bloco": "b"})
    assert (bearers(ours), other.requests) == (["from-the-block"], [])


@pytest.mark.parametrize("method", [BEARER, HEADER, QUERY, BASIC])
@pytest.mark.parametrize(
    "leading_to",
    [
        lambda url: {"data": ROWS, "links": {"next": url}},
        lambda url: {"data": ROWS, "next": url.removeprefix("http:")},
        lambda url: Response(ROWS, headers={"Link": f"<{url}>; rel=next"}),
        lambda url: Response(status=307, headers={"Location": url}),
    ],
)
def test_a_secret_follows_no_link_or_redirect_to_another_host(serve, method, leading_to):
    other = serve(in_turn([]))
    with pytest.raises(RefusedError, match="outro host"):
        read_api(serve(in_turn(leading_to(other.url))), autenticacao=method)
    assert other.requests == []


@pytest.mark.parametrize(
    ("method", "echo"),
    [
        (BEARER, lambda request: request.headers["authorization"]),
        (HEADER, lambda request: json.dumps(request.headers["x-api-key"])),
        (HEADER, lambda request: json.dumps(request.headers["x-api-key"]).replace("/", "\\/")),
        (QUERY, lambda request: request.raw_query),
        (BASIC, lambda request: request.headers["authorization"]),
    ],
)
def test_a_secret_that_the_server_echoes_is_not_in_the_reason(serve, method, echo):
    with pytest.raises(RefusedError, match=r"HTTP 401.*\*\*\*") as failure:
        read_api(serve(lambda request: Response(echo(request).encode(), 401)), autenticacao=method)
    assert "hush" not in str(failure.value)
    assert ENCODED not in str(failure.value)


def test_not_even_the_start_of_a_long_token_is_in_the_reason(serve):
    server = serve(lambda request: Response(request.headers["authorization"].encode(), 403))
    with pytest.raises(RefusedError, match=r'"Bearer \*\*\*"'):
        read_api(server, autenticacao=oauth(serve(in_turn({"access_token": "jwt." * 1500}))))


def test_one_oauth_token_serves_a_read(serve):
    issuer, server = serve(tokens()), serve(EventsApi(ROWS))
    read_api(server, autenticacao=oauth(issuer, escopo="ler"))
    assert bearers(server) == ["token-1", "token-1"]
    assert [(request.headers["authorization"], request.body) for request in issuer.requests] == [
        (f"Basic {ENCODED}", b"grant_type=client_credentials&scope=ler")
    ]


def test_an_expired_token_is_renewed_before_it_is_used(serve):
    api = EventsApi(ROWS)
    server = serve(lambda request: time.sleep(0.06) or api(request))
    read_api(server, autenticacao=oauth(serve(tokens(expires_in=0.05))))
    assert bearers(server) == ["token-1", "token-2"]


def test_a_refused_token_is_renewed(serve):
    server = serve(in_turn(Response(status=401), ROWS))
    assert read_api(server, autenticacao=oauth(serve(tokens()))) == ROWS
    assert bearers(server) == ["token-1", "token-2"]


def test_a_refused_token_is_renewed_only_once(serve):
    server = serve(in_turn(Response(status=401)))
    with pytest.raises(RefusedError, match="HTTP 401"):
        read_api(server, autenticacao=oauth(serve(tokens())))
    assert len(server.requests) == 2


def test_the_size_limit_covers_the_reply_that_refuses_a_token(serve):
    server = serve(in_turn(Response(bytes(33 * 2**20), 401), ROWS))
    with pytest.raises(UnreadableError, match="32 MiB"):
        read_api(server, autenticacao=oauth(serve(tokens())))


def test_an_issuer_that_refuses_the_header_gets_the_credentials_in_the_form(serve):
    issuer = serve(in_turn(Response(status=401), tokens()))
    read_api(serve(in_turn([])), autenticacao=oauth(issuer))
    assert dict(parse_qsl(issuer.requests[1].body.decode()))["client_secret"] == SECRET


def test_an_issuer_that_is_briefly_down_is_asked_again(serve):
    issuer = serve(in_turn(Response(status=503), tokens()))
    assert read_api(serve(in_turn(ROWS)), autenticacao=oauth(issuer)) == ROWS


@pytest.mark.parametrize(
    "answer",
    [
        b"<html>",
        [],
        {"access_token": None},
        {"access_token": "abcd", "expires_in": 10**400},
        lambda request: Response(request.body, 401),
    ],
)
def test_an_issuer_that_gives_no_token_fails_the_read(serve, answer):
    with pytest.raises(RefusedError, match="token OAuth2") as failure:
        read_api(serve(in_turn(ROWS)), autenticacao=oauth(serve(in_turn(answer))))
    assert "hush" not in str(failure.value)


def test_the_client_secret_follows_no_redirect(serve):
    other = serve(tokens())
    issuer = serve(in_turn(Response(status=307, headers={"Location": other.url})))
    with pytest.raises(RefusedError, match="token OAuth2: HTTP 307"):
        read_api(serve(in_turn(ROWS)), autenticacao=oauth(issuer))
    assert other.requests == []


@pytest.fixture
def bank(serve):
    """A server that demands a client certificate, with `ca.pem`, `eu.pem` and `eu.key` in the folder."""
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    ours = authority.issue_cert("lastro.test")
    authority.cert_pem.write_to_path("ca.pem")
    ours.cert_chain_pems[0].write_to_path("eu.pem")
    ours.private_key_pem.write_to_path("eu.key")
    return serve(in_turn(ROWS), context)


CERTIFICATE = {"tipo": "certificado", "certificado": "eu.pem", "chave_privada": "eu.key"}


@pytest.mark.parametrize("method", [CERTIFICATE, CERTIFICATE | BEARER])
def test_a_client_certificate_is_presented_alone_or_beside_a_token(bank, method):
    assert read_api(bank, certificado_ca="ca.pem", autenticacao=method) == ROWS


def test_the_secret_of_a_certificate_is_its_keys_passphrase(bank):
    key = serialization.load_pem_private_key(Path("eu.key").read_bytes(), None)
    locked = serialization.BestAvailableEncryption(SECRET.encode())
    Path("eu.key").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    )
    assert read_api(bank, certificado_ca="ca.pem", autenticacao=CERTIFICATE | {"variavel": "SEGREDO"}) == ROWS
    with pytest.raises(RefusedError, match="certificado ilegível"):
        read_api(bank, certificado_ca="ca.pem", autenticacao=CERTIFICATE)


@pytest.mark.parametrize("settings", [{"certificado_ca": "ca.pem"}, {"autenticacao": CERTIFICATE}])
def test_nothing_is_asked_unless_each_side_trusts_the_other(bank, settings):
    with pytest.raises(UnavailableError, match="conexão"):
        read_api(bank, **settings)
    assert bank.requests == []


@pytest.mark.parametrize("name", ["missing.pem", "eu.key", "~no-such-user/eu.pem", "a\0b"])
def test_a_certificate_that_cannot_be_read_is_a_refusal(bank, name):
    with pytest.raises(RefusedError, match="certificado ilegível"):
        read_api(bank, autenticacao=CERTIFICATE | {"certificado": name})
