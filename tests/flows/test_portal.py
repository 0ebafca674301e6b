"""A credit run that logs in to a portal, in a real browser, and applies the statement that it downloads."""

import json
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs

import pytest

from blocks.credit import SourceCredentials
from flows.credit import update_credit
from lastro.core import progress
from lastro.core.errors import UsageError
from tests.support.browser import html, site_on_loopback, step
from tests.support.office import ANA, BIA, parts
from tests.support.servers import Response

pytestmark = pytest.mark.usefixtures("prefect", "chromium")
LOGIN = """<title>Entrar</title><form method=post action=/entrar><label>Usuário <input name=u></label>
<label>Senha <input name=p type=password></label><button>Entrar</button></form>"""


@pytest.fixture
def portal(monkeypatch):
    def sign_in(request):
        if parse_qs(request.body.decode()) != {"u": ["ana"], "p": ["s3gredo-do-portal"]}:
            return html(f"<p role=alert>Senha inválida</p>{LOGIN}", 401)
        return html("", 303, Location="/conta", **{"Set-Cookie": "sessao=1"})

    def statement(request):
        if request.headers.get("cookie") != "sessao=1":
            return html(LOGIN, 401)
        content = "\n".join(["Data;Tipo;Valor", *site.lines]).encode()
        return Response(content, headers={"Content-Disposition": 'attachment; filename="extrato.csv"'})

    monkeypatch.setenv("LASTRO_BROWSER_SECRET_PORTAL", "s3gredo-do-portal")
    with site_on_loopback() as site:
        site.pages = {"/": LOGIN, "/entrar": sign_in, "/extrato": statement}
        site.pages["/conta"] = "<title>Conta</title><a href=/extrato>Extrato</a>"
        site.lines = ["01/12/2025;compra;1.000,00", "02/12/2025;pagamento;250,50"]
        yield site


def source(site, navegador):
    address = {"id_fonte": "portal", "tipo_fonte": "navegador", "endpoint_ou_url": site.url}
    return address | {"navegador": navegador, "constantes": {"identificador_cliente": ANA}}


def test_a_run_logs_in_downloads_and_applies_each_row_once(portal, desk, kept, monkeypatch):
    words = source(
        portal, 'Faça login com o usuário ana e a senha {{secret:PORTAL}} e baixe o link "Extrato"'
    )
    assert (update_credit(desk.sources(words), dry_run=True).ok, portal.server.requests) == (True, [])
    heard = {}
    with progress.listening(heard.__setitem__):
        first = update_credit(desk.sources(words))
    assert (first.fontes_falhadas, parts(first), desk.balance()) == ([], {"aplicados": 2}, 749.5)
    assert heard["run"] == first.id_execucao
    assert any(run["name"].startswith("browser-session") for run in kept("task_runs", first.id_execucao))

    steps = [
        step("TYPE", target="Usuário", text="ana"),
        step("TYPE", target="Senha", text="{{secret:PORTAL}}"),
        step("CLICK", "Title is 'Conta'", target="Entrar"),
        step("DOWNLOAD", target="Extrato"),
        step("DOWNLOAD", target="Extrato"),
    ]
    portal.lines = [portal.lines[1], "03/12/2025;compra;0,50"]
    second = update_credit(desk.sources(source(portal, {"plano": steps})))
    assert (parts(second), desk.balance()) == ({"aplicados": 1, "duplicados": 1}, 750)

    monkeypatch.setenv("LASTRO_BROWSER_SECRET_PORTAL", "outra-senha")
    with closing(sqlite3.connect("core.db")) as core:
        core.execute(f"CREATE TABLE t AS SELECT '{BIA}' cpf, '2025-12-01' data, 'compra' tipo, 100 valor")
    SourceCredentials(secret="sqlite:///core.db").save("core-db", overwrite=True)
    table = {"id_fonte": "core", "tipo_fonte": "sql", "sql": {"bloco": "core-db", "tabela": "t"}}
    third = update_credit(desk.sources(words, table))
    (failed,) = third.fontes_falhadas
    assert (failed.id_fonte, "401" in failed.motivo, desk.balance(BIA)) == ("portal", True, 100)
    assert third.checkpoints["portal"] == second.checkpoints["portal"]
    assert "outra-senha" not in json.dumps(kept("logs", third.id_execucao)) + third.model_dump_json()


def test_a_password_in_the_instruction_is_refused_before_anything_is_stored(portal, desk, home):
    with pytest.raises(UsageError, match="secret:NAME"):
        update_credit(desk.sources(source(portal, "Faça login com o usuário ana e a senha s3gredo")))
    assert not (home / "lastro.db").exists()
