from data_contracts.credit_init import PropostaFontes
from tests.support.office import ANA

INIT, STATEMENT = "/api/credit/init", b"quando;tipo;valor\n13/12/2025;compra;10,00\n"


def test_a_sample_gives_a_document_and_nothing_is_kept(api, home):
    reply = api.client.post(INIT, files={"arquivo": ("extrato.csv", STATEMENT)}, data={"cliente": ANA})
    proposal = PropostaFontes.model_validate(reply.json())
    (source,) = proposal.documento["fontes"]
    assert (source["endpoint_ou_url"], source["campos"]) == ("extrato.csv", {"data_evento": "quando"})
    assert (proposal.pronta, source["constantes"]) == (True, {"identificador_cliente": ANA})

    for options, field in (
        ({"files": {"arquivo": ("a.pdf", b"%PDF-1.4")}}, "arquivo"),
        ({"files": {"a": ("a.csv", STATEMENT), "b": ("b.csv", STATEMENT)}}, "arquivo"),
        ({"files": {"arquivo": ("a.csv", STATEMENT)}, "data": {"cliente": "x" * 101}}, "cliente"),
        ({"json": {}}, "body"),
    ):
        refused = api.client.post(INIT, **options)
        assert (refused.status_code, refused.json()["campo"]) == (422, field)
    assert not [*home.rglob("*.csv"), *home.rglob("*.pdf")]


def test_a_sample_may_be_as_large_as_an_upload(api):
    padded = STATEMENT.replace(b"valor", b"valor;obs").replace(b"10,00", b"10,00;" + b"x" * 600_000)
    sample = padded + padded.splitlines(keepends=True)[1]
    reply = api.client.post(INIT, files={"arquivo": ("extrato.csv", sample)}, data={"cliente": ANA})
    assert reply.json()["conferencia"]["linhas"] == 2
