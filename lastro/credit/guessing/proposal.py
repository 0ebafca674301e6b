"""From a sample to a sources document: the rules, then a model if there is one, then a real reading."""

import re
from pathlib import Path

import pyarrow as pa

from data_contracts.credit_init import PropostaFontes
from lastro.core.errors import SourceError, UnreadableError, UsageError
from lastro.core.llm import Model
from lastro.core.masking import mask, mask_client, printable
from lastro.core.text import unaccented
from lastro.credit.guessing import asking, event_types, fields, labels, sample
from lastro.credit.guessing.columns import columns_of
from lastro.credit.guessing.draft import Draft
from lastro.credit.guessing.fields import CLIENT, CURRENCY, KINDS, REFERENCE, STATUS, TYPE
from lastro.credit.guessing.trial import Trial, trial
from lastro.credit.parsing import signs
from lastro.credit.parsing.clients import parse_clients
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.vocabulary import REQUIRED
from lastro.credit.sources_file import LONE_SOURCE, lone_source


def propose(
    path: Path, address: str, client: str | None = None, model: Model | None = None
) -> PropostaFontes:
    """`address` is how the document names the file. One that cannot be read is an `UnreadableError`."""
    found = sample.first_look(path)
    if not (columns := columns_of(found.rows)):
        raise UnreadableError("o arquivo não tem nenhuma linha legível para servir de amostra")
    draft, warnings = _by_rules(Draft(columns), path, client, found.statement), list[str]()
    tried = trial(path, draft.mapping)
    if model and draft.doubts:
        draft, tried, warnings = _by_model(model, path, draft, tried)
    if tried.events and not draft.by_sign:
        event_types.doubt_signs(draft, tried.events)
    result, name = tried.counts, _source_id(path, client)
    draft.explain(
        "id_fonte", name, "padrao", "vem do cliente ou do nome do arquivo; não o mude depois de rodar"
    )
    if CURRENCY not in draft.fields:
        reason = "nenhuma coluna diz a moeda; para outra, use constantes.moeda"
        draft.explain("constantes.moeda", "BRL", "padrao", reason)
    if any("separador_decimal" in rejection.motivo for rejection in result.rejeicoes):
        draft.doubt("separador_decimal", "há valores como 1.500, de milhar ou com decimais", [",", "."])
    source = {"id_fonte": name, "tipo_fonte": "arquivo", "endpoint_ou_url": address}
    return PropostaFontes(
        documento={"fontes": [source | draft.keys]},
        pronta=not (draft.doubts or result.rejeitadas) and result.linhas > 0,
        colunas=[printable(mask(column.name)) for column in columns],
        palpites=list(draft.guesses.values()),
        duvidas=list(draft.doubts.values()),
        conferencia=result,
        avisos=[*tried.warnings, *warnings],
    )


def _by_rules(draft: Draft, path: Path, client: str | None, statement: str | None) -> Draft:
    if client is not None:
        _name_client(draft, client.strip())
    fields.by_name(draft)
    is_return = any(column.name == "nosso_numero" for column in draft.columns) and REFERENCE in draft.fields
    if statement or is_return:
        fields.client_of_a_bank_file(draft)
    lacking = set(_lacking(draft)) - {TYPE} - ({CLIENT} if statement or is_return else set())
    fields.by_content(draft, [*lacking, STATUS, CURRENCY])
    fields.forms(draft)
    event_types.settle(draft, path)
    if not draft.by_sign:  # a statement's reader knows better what its bank's ids are worth
        fields.by_content(draft, [REFERENCE])
    labels.settle(draft)
    ways_out = {
        CLIENT: "informe em clientes a lista dos boletos" if is_return else "informe o cliente do extrato",
        TYPE: signs.ADVICE,
    }
    for name in _lacking(draft):
        if f"campos.{name}" not in draft.doubts:
            way_out = ways_out.get(name, "use constantes")
            problem = f"nenhuma coluna parece ser {KINDS[name].what}; indique uma, ou {way_out}"
            draft.doubt(f"campos.{name}", problem, (c.name for c in draft.free if KINDS[name].fits(c)))
    return draft


def _lacking(draft: Draft) -> list[str]:
    missing = Layout(draft.mapping).missing([column.name for column in draft.columns])
    settled = {CLIENT: draft.has_client, TYPE: draft.by_sign or TYPE in draft.fields}
    return [name for name in REQUIRED if not settled.get(name, name not in missing)]


def _name_client(draft: Draft, client: str) -> None:
    cell = pa.array([printable(client)])
    if printable(client) != client or parse_clients(cell, "livre")[0].values.null_count:
        raise UsageError("cliente: a client's id has from 1 to 100 characters of plain text")
    if several := next(
        (c for c in draft.columns if c.documents >= 0.5 and c.distinct > 1 and c.is_full), None
    ):
        problem = f"{several.shown} tem vários CPFs ou CNPJs, e todas as linhas irão para o cliente informado"
        draft.doubt("constantes", problem)
    draft.state(f"constantes.{CLIENT}", client, "informado", "vale para todas as linhas")
    draft.explain(f"constantes.{CLIENT}", mask_client(client), "informado", "vale para todas as linhas")
    if len(client) < 11 or parse_clients(cell, "cpf_cnpj")[0].values.null_count:
        draft.state("tipo_identificador", "livre", "conteudo", "o cliente informado não é um CPF nem um CNPJ")


def _by_model(model: Model, path: Path, draft: Draft, before: Trial) -> tuple[Draft, Trial, list[str]]:
    try:
        proposed, refused = asking.with_proposal(draft, asking.ask(model, draft))
    except SourceError as error:
        return draft, before, [f"o modelo não ajudou, e valem só as regras: {error}"]
    warnings = [f"o modelo propôs {what}, e a amostra não confirma" for what in refused]
    if proposed.keys == draft.keys:
        return draft, before, warnings
    after = trial(path, proposed.mapping)
    if after.counts.erro or 0 < before.counts.lidas >= after.counts.lidas:
        return (
            draft,
            before,
            [*warnings, "a proposta do modelo não lê mais linhas da amostra, e foi recusada"],
        )
    return proposed, after, warnings


def _source_id(path: Path, client: str | None) -> str:
    """A client's is the one that `run --client` uses. A name's digits are a date or a CPF, so they go."""
    if client:
        try:
            return str(lone_source("", None, client, "client")["id_fonte"])
        except UsageError:  # it is no CPF or CNPJ
            return f"{LONE_SOURCE}-{printable(client).strip()}"[:100]
    return "_".join(re.findall(r"[a-z]+", unaccented(path.name.partition(".")[0])) or ["eventos"])[-100:]
