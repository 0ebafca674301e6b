import json

import pytest

from lastro.core.errors import UsageError
from lastro.credit.sources_file import load_sources
from tests.support.office import file_source, inline_source, row

API = {"id_fonte": "a", "tipo_fonte": "api", "endpoint_ou_url": "https://bank.test/eventos"}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (
            {"fontes": [file_source(timezon="UTC")]},
            'fontes[0].timezon: unknown key; did you mean "timezone"?',
        ),
        ({"fonte": [file_source()]}, 'fonte: unknown key; did you mean "fontes"?'),
        ({"fontes": [file_source(campos={"valor": "v"})]}, "fontes[0].campos.valor: unknown key"),
        ({"fontes": [{"tipo_fonte": "arquivo"}]}, "fontes[0].id_fonte: this key is required"),
        ({"fontes": []}, "fontes: List should have at least 1 item"),
        ({"fontes": [file_source(), file_source()]}, "id_fonte 'arquivos' appears twice"),
        ({"fontes": [file_source(timezone="Brasil")]}, "fontes[0].timezone: unknown time zone"),
        ({"fontes": [file_source(formato_data="dd/mm/aaaa")]}, "fontes[0].formato_data: must be a strptime"),
        ({"fontes": [file_source(tipos={"X": "saque"})]}, "fontes[0].tipos.X: Input should be 'pagamento'"),
        ({"fontes": [file_source(janela_retroativa="um dia")]}, "fontes[0].janela_retroativa"),
        ({"fontes": [file_source(inicio="0001-01-01")]}, "fontes[0].inicio"),
        ({"fontes": [file_source(registros=[])]}, "'registros' goes with tipo_fonte 'inline'"),
        ({"fontes": [file_source(constantes={"tipo_evento": "saque"})]}, "constantes.tipo_evento"),
        ({"fontes": [file_source(constantes={"moeda": "reais brasileiros"})]}, "constantes.moeda"),
        ({"fontes": [API | {"endpoint_ou_url": "ftp://bank.test"}]}, "'endpoint_ou_url': must be an http"),
        ({"fontes": [API | {"api": {"paginacao": "scroll"}}]}, "fontes[0].api.paginacao.tipo"),
        ({"fontes": [API | {"api": {"autenticacao": {"tipo": "bearer"}}}]}, "'variavel' or 'bloco'"),
        ({"fontes": [file_source()], "destino": {"tipo": "api"}}, "destino: 'url' or 'bloco'"),
        (
            {"fontes": [file_source()], "destino": {"tipo": "api", "url": "http://x.test", "lote": 0}},
            "destino.lote",
        ),
    ],
)
def test_a_wrong_sources_file_names_the_key(tmp_path, document, message):
    path = tmp_path / "fontes.json"
    path.write_text(json.dumps(document))
    with pytest.raises(UsageError) as error:
        load_sources(path)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "source",
    [
        {"endpoint_ou_url": "https://user:s3cr3t@bank.test/"},
        {"endpoint_ou_url": "https://bank.test/?api_key=s3cr3t"},
        {"api": {"cabecalhos": {"Authorization": "Bearer s3cr3t"}}},
        {"api": {"autenticacao": {"tipo": "bearer", "token": "s3cr3t"}}},
    ],
)
def test_a_secret_written_in_the_file_is_refused_without_being_repeated(source):
    with pytest.raises(UsageError) as error:
        load_sources({"fontes": [API | source]})
    assert "s3cr3t" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"fontes": [\n{"id_fonte": "a",}]}', "line 2, column"),
        ('{"fontes": [], "fontes": []}', '"fontes" appears twice'),
        ('{"fontes": ' + "[" * 100_000, "nested too deeply"),
        ("{}", '"fontes"'),
        ("", "vazio"),
    ],
)
def test_text_that_is_no_sources_file_says_why(tmp_path, text, message):
    (tmp_path / "fontes.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_sources(tmp_path / "fontes.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_sources_file_opens_as_notepad_saves_it(tmp_path, encoding):
    document = {"fontes": [inline_source([row(descricao="Pão")], "cartão")]}
    (tmp_path / "fontes.json").write_text(
        json.dumps(document, ensure_ascii=False, indent=1), encoding, newline="\r\n"
    )
    assert load_sources(tmp_path / "fontes.json").document == load_sources(document).document


def test_a_json_file_of_events_is_not_taken_for_a_sources_file(tmp_path):
    (tmp_path / "eventos.json").write_text(json.dumps([row()]))
    (source,) = load_sources(tmp_path / "eventos.json").document.fontes
    assert (source.id_fonte, source.tipo_fonte) == ("avulso", "arquivo")
