"""From a sample to a sources document: the rules, then a model if there is one, then a real reading."""

import re
from pathlib import Path

import pyarrow as pa

from data_contracts.credit_init import Conferencia, PropostaFontes
from lastro.core.errors import SourceError, UnreadableError, UsageError
from lastro.core.llm import Model
from lastro.core.masking import mask, mask_client, printable
from lastro.core.text import unaccented
from lastro.credit.guessing import asking, fields, labels, sample
from lastro.credit.guessing.columns import Column, columns_of
from lastro.credit.guessing.draft import Draft
from lastro.credit.guessing.fields import CLIENT, CURRENCY, KINDS, REFERENCE, STATUS
from lastro.credit.guessing.trial import trial
from lastro.credit.parsing.clients import parse_clients
from lastro.credit.parsing.layout import Layout
from lastro.credit.parsing.vocabulary import REQUIRED


def propose(
    path: Path, address: str, client: str | None = None, model: Model | None = None
) -> PropostaFontes:
    """`address` is how the document names the file. One that cannot be read is an `UnreadableError`."""
    columns = columns_of(sample.first_look(path).rows)
    if not columns:
        raise UnreadableError("o arquivo não tem nenhuma linha legível para servir de amostra")
    draft, warnings = _by_rules(columns, client), list[str]()
    result = trial(path, draft.mapping)
    if model and draft.doubts:
        draft, result, warnings = _by_model(model, path, draft, result)
    if CURRENCY not in draft.fields:
        reason = "nenhuma coluna diz a moeda; para outra, use constantes.moeda"
        draft.explain("constantes.moeda", "BRL", "padrao", reason)
    if any("separador_decimal" in rejection.motivo for rejection in result.rejeicoes):
        draft.doubt("separador_decimal", "há valores como 1.500, de milhar ou com decimais", [",", "."])
    source = {"id_fonte": _source_id(path), "tipo_fonte": "arquivo", "endpoint_ou_url": address}
    return PropostaFontes(
        documento={"fontes": [source | draft.keys]},
        pronta=not (draft.doubts or result.rejeitadas) and result.lidas > 0,
        colunas=[printable(mask(column.name)) for column in columns],
        palpites=list(draft.guesses.values()),
        duvidas=list(draft.doubts.values()),
        conferencia=result,
        avisos=warnings,
    )


def _by_rules(columns: list[Column], client: str | None) -> Draft:
    draft = Draft(columns)
    if client is not None:
        _name_client(draft, client.strip())
    fields.by_name(draft)
    fields.by_content(draft, [*_lacking(draft), STATUS, CURRENCY, REFERENCE])
    fields.forms(draft)
    labels.settle(draft)
    for name in _lacking(draft):
        if f"campos.{name}" not in draft.doubts:
            way_out = "informe o cliente do extrato" if name == CLIENT else "use constantes"
            problem = f"nenhuma coluna parece ser {KINDS[name].what}; indique uma, ou {way_out}"
            draft.doubt(f"campos.{name}", problem, (c.name for c in draft.free if KINDS[name].fits(c)))
    return draft


def _lacking(draft: Draft) -> list[str]:
    missing = Layout(draft.mapping).missing([column.name for column in draft.columns])
    return [name for name in REQUIRED if name in missing or (name == CLIENT and not _has_client(draft))]


def _has_client(draft: Draft) -> bool:
    return CLIENT in draft.fields or "constantes" in draft.keys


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


def _by_model(
    model: Model, path: Path, draft: Draft, before: Conferencia
) -> tuple[Draft, Conferencia, list[str]]:
    try:
        proposed, refused = asking.with_proposal(draft, asking.ask(model, draft))
    except SourceError as error:
        return draft, before, [f"o modelo não ajudou, e valem só as regras: {error}"]
    warnings = [f"o modelo propôs {what}, e a amostra não confirma" for what in refused]
    if proposed.keys == draft.keys:
        return draft, before, warnings
    if (after := trial(path, proposed.mapping)).erro or (after.lidas <= before.lidas and before.lidas):
        return (
            draft,
            before,
            [*warnings, "a proposta do modelo não lê mais linhas da amostra, e foi recusada"],
        )
    return proposed, after, warnings


def _source_id(path: Path) -> str:
    """Without digits, which are the export's date or someone's CPF, and the id must outlive both."""
    return "_".join(re.findall(r"[a-z]+", unaccented(path.name.partition(".")[0])))[:60] or "eventos"
