"""Puts what was gathered for a question into the answer."""

from dataclasses import dataclass, field
from datetime import datetime

from data_contracts.research import (
    ComparacaoSetor,
    Dados,
    DadosNumericos,
    Destaque,
    Item,
    Metadados,
    RecursosConsumidos,
    RespostaPesquisa,
)
from data_contracts.research_plan import PlanoPesquisa
from lastro.research.discovery import Peers
from lastro.research.model import Entry, Finding, Level, Topic
from lastro.research.rules import claims, items, sector, texts, verdict
from lastro.research.rules.subject import Subject
from lastro.research.rules.verdict import Grade


@dataclass(frozen=True)
class Studied:
    subject: Subject
    findings: list[Finding]
    typed: str


@dataclass
class Gathered:
    """`gaps` say what numbers could not even be asked for. `findings` has every one, look-ups included."""

    plan: PlanoPesquisa
    breaker_until: datetime | None
    studied: list[Studied] = field(default_factory=list)
    peers: Peers | None = None
    studied_peers: list[Studied] = field(default_factory=list)
    searches: list[Finding] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def consolidate(gathered: Gathered, requests: int, seconds: float, now: datetime) -> RespostaPesquisa:
    numeric = [finding for each in gathered.studied + gathered.studied_peers for finding in each.findings]
    findings, lookups = numeric + gathered.searches, [f for f in gathered.findings if f.need.is_lookup]
    grades: list[Grade] = [(f.need.kind, f.level) for f in gathered.searches]
    grades += [("numerica", Level.MISSING)] * len(gathered.gaps)
    notes = [*gathered.gaps, *(warning for finding in findings for warning in verdict.warnings(finding, now))]
    data = Dados(
        dados_numericos=_numbers(gathered, grades, notes, now),
        contexto_qualitativo=next(
            (texts.context(f, f.entry, now) for f in findings if f.entry and f.need.topic == Topic.CONTEXT),
            None,
        ),
        fatos_adicionais=texts.facts(facts, now) if (facts := _facts(findings)) else None,
    )
    notes = list(dict.fromkeys(notes + (verdict.attempts(lookups) if gathered.gaps else [])))
    error = suggestion = None
    if data == Dados():
        error, suggestion = verdict.total_failure(findings + lookups, notes)
        if gathered.breaker_until:
            suggestion = (
                f"Tente novamente em {max(1, round((gathered.breaker_until - now).total_seconds()))} segundos"
            )
    useful = findings + [lookup for lookup in lookups if lookup.entry]
    return RespostaPesquisa(
        status="falha_total" if error else verdict.status(grades),
        dados=data,
        metadados=Metadados(
            fontes_utilizadas=[] if error else verdict.used(useful),
            fontes_planejadas=gathered.plan.fontes_planejadas,
            fontes_falhadas=verdict.failed(findings + lookups),
            fallbacks_usados=verdict.fallbacks(findings),
            confiabilidade_geral=0 if error else verdict.confidence(grades),
            timestamp_coleta=min(
                (e.fetched_at for f in findings for e in (f.entry, f.text) if e), default=now
            ),
            tempo_execucao=round(seconds, 3),
            usando_fallback_por_circuit_breaker=gathered.breaker_until is not None,
        ),
        advertencias=notes + gathered.warnings,
        recursos_consumidos=RecursosConsumidos(
            chamadas_api_externas=requests, tempo_execucao=round(seconds, 3)
        ),
        erro=error,
        sugestao=suggestion,
    )


def _facts(findings: list[Finding]) -> list[tuple[Finding, Entry]]:
    own = [(f, f.entry) for f in findings if f.entry and f.need.topic == Topic.FACT]
    return own + [(f, f.text) for f in findings if f.text]


def _numbers(
    gathered: Gathered, grades: list[Grade], notes: list[str], now: datetime
) -> DadosNumericos | None:
    """Adds to `grades` and `notes` as it goes."""

    claimed = claims.claimed_of(gathered.plan, [each.typed for each in gathered.studied])

    def items_of(studies: list[Studied]) -> list[Item]:
        found = []
        for each in studies:
            claim = gathered.plan.alegacao if each.typed in claimed else None
            report = items.report(each.subject, each.findings, claim, each.typed, now)
            # What is only an extra does not count when it is missing, but does when it is stale.
            counted = [
                f for f in each.findings if not f.need.optional or (f.entry and f.level != Level.PRIMARY)
            ]
            grades.extend(("numerica", Level.MISSING if report.incomplete else f.level) for f in counted)
            notes.extend(report.warnings)
            found += [report.item] if report.item else []
        return found

    own, others = items_of(gathered.studied), items_of(gathered.studied_peers)
    if not (own or others):
        return None
    comparison = gathered.peers and ComparacaoSetor(
        setor=gathered.peers.sector,
        pares=[asset.codigo for asset in gathered.peers.assets],
        fonte_dos_pares=gathered.peers.source,
        medias=sector.averages(others),
    )
    headline = {name: getattr((own + others)[0], name) for name in Destaque.model_fields}
    return DadosNumericos(**headline, itens=own + others, comparacao_setor=comparison)
