"""What the findings add up to: a status, a confidence, and warnings in words."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import mean

from data_contracts.research import Status
from data_contracts.research_plan import Fonte, TipoInformacao
from lastro.research.model import (
    ABSENCES,
    FAILURES,
    NAMES,
    UNREACHABLE,
    Call,
    Entry,
    Fault,
    Finding,
    Level,
    Topic,
)
from lastro.research.rules import wording
from lastro.research.rules.health import DEFAULT_PAUSE_SECONDS

WEIGHTS: dict[TipoInformacao, float] = {"numerica": 2, "qualitativa": 1.5, "factual": 1}
CONFIDENCE = {
    Level.PRIMARY: 100,
    Level.RECENT_CACHE: 85,
    Level.ALTERNATIVE: 75,
    Level.OLD_CACHE: 75,
    Level.MISSING: 50,
}
CACHED_NEWS_CONFIDENCE = 70
_FROM_CACHE = (Level.RECENT_CACHE, Level.OLD_CACHE)

Grade = tuple[TipoInformacao, Level]


def status(grades: Sequence[Grade]) -> Status:
    levels = {level for _, level in grades}
    if Level.MISSING in levels:
        return "falha_parcial"
    return "sucesso_completo" if levels <= {Level.PRIMARY} else "sucesso_via_fallback"


def confidence(grades: Sequence[Grade]) -> int:
    """The weighted mean of the kinds of information, each being the mean of its needs."""
    scores: dict[TipoInformacao, list[int]] = {}
    for kind, level in grades:
        stale_news = kind == "qualitativa" and level in _FROM_CACHE
        scores.setdefault(kind, []).append(CACHED_NEWS_CONFIDENCE if stale_news else CONFIDENCE[level])
    return round(
        sum(WEIGHTS[kind] * mean(each) for kind, each in scores.items())
        / sum(map(WEIGHTS.__getitem__, scores))
    )


def used(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(name for finding in findings for name, _ in _origins(finding)))


def fallbacks(findings: Sequence[Finding]) -> list[str]:
    return list(
        dict.fromkeys(name for finding in findings for name, stood_in in _origins(finding) if stood_in)
    )


def _origins(finding: Finding) -> Iterator[tuple[str, bool]]:
    if finding.entry:
        yield (
            "cache" if finding.level in _FROM_CACHE else finding.entry.source,
            finding.level != Level.PRIMARY,
        )
    if finding.text:
        yield finding.text.source, True


def failed(findings: Sequence[Finding]) -> list[Fonte]:
    """Not a source that answered that it has no such thing, nor one whose lack another made up for."""
    return list(
        dict.fromkeys(
            call.source
            for finding in findings
            for call, error in finding.failures
            if error.fault in FAILURES
            or (
                error.fault not in ABSENCES
                and finding.level != Level.PRIMARY
                and call in finding.need.routes
                and not finding.need.optional
                and not finding.is_absent
            )
        )
    )


def warnings(finding: Finding, now: datetime) -> Iterator[str]:
    need, entry, why = finding.need, finding.entry, "; ".join(attempts([finding]))
    what = f"{need.topic} de {need.asset.codigo}" if need.asset else need.topic
    if entry and finding.level in _FROM_CACHE:
        reason = why or "expirados, servidos porque a velocidade foi priorizada"
        outdated = f", anteriores a: {entry.invalidated}" if entry.invalidated else ""
        yield f"Dados de cache de {wording.age(now - entry.fetched_at)} atrás ({what}{outdated}) - {reason}"
    elif entry and finding.level == Level.ALTERNATIVE:
        yield f"Fonte alternativa para {what}: {_route_name(entry)} - {why}"
    elif entry and finding.faults - ABSENCES:
        yield f"Usado para {what}: {_route_name(entry)} - {why}"
    elif entry and need.topic == Topic.CONTEXT and finding.failures:
        yield "A busca não achou notícias do período; o contexto qualitativo vem de páginas de qualquer data"
    elif not entry and not (need.optional and finding.is_absent):
        yield f"Não foi possível obter {what} - {why or 'nenhuma fonte permitida tem esse dado'}"
    if finding.text:
        yield "No lugar dos números, fatos_adicionais traz texto de busca, sem unidade nem data confiáveis"


def _route_name(entry: Entry) -> str:
    if ":historico-" in entry.key:
        return "os 3 meses do plano gratuito"
    return "listagem da Brapi" if ":lista:" in entry.key else NAMES[entry.source]


def attempts(findings: Sequence[Finding]) -> list[str]:
    return list(
        dict.fromkeys(
            f"{NAMES[call.source]}: {error}"
            for finding in findings
            for call, error in finding.failures
            if error.fault != Fault.NO_KEY or _a_key_would_help(finding, call)
        )
    )


def _a_key_would_help(finding: Finding, call: Call) -> bool:
    """Not with an asset that does not exist, nor with a search, which gives no numbers."""
    if finding.need.kind == "numerica" and call not in finding.need.routes:
        return False
    return bool(finding.entry) or Fault.NOT_FOUND not in finding.faults


def total_failure(findings: Sequence[Finding], notes: Sequence[str]) -> tuple[str, str]:
    """The error and the suggestion."""
    errors = [
        error for finding in findings for call, error in finding.failures if call in finding.need.routes
    ]
    tried = attempts(findings)
    if any(error.fault in UNREACHABLE for error in errors):
        wait = max((error.retry_after or 0 for error in errors), default=0) or DEFAULT_PAUSE_SECONDS
        tries = ", ".join([*tried, "Cache: sem entrada utilizável"])
        return (
            f"Todas as fontes indisponíveis. Tentativas: [{tries}]",
            f"Tente novamente em {max(1, round(wait))} segundos",
        )
    error = f"Nenhum dado foi obtido. {'; '.join(notes) or '; '.join(tried)}"
    faults = {
        fault
        for finding in findings
        if not finding.is_absent and not finding.need.is_lookup
        for fault in finding.faults
    }
    if faults & {Fault.NO_KEY, Fault.BAD_KEY}:
        return error, "Defina ou corrija a chave citada, no ambiente ou no bloco do serviço"
    if faults & {Fault.PLAN, Fault.QUOTA}:
        return error, "Amplie o plano do serviço; depois, rode lastro research stats --reset"
    return error, "Confira o ticker e o período, ou informe o código do ativo em tickers"
