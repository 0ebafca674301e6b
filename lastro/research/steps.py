"""The structured log of a question: one record per step, with no word of the question or its context."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from data_contracts.research import RespostaPesquisa
from data_contracts.research_plan import PlanoPesquisa
from lastro.research.collector import Errand
from lastro.research.consolidation import Gathered
from lastro.research.model import Level
from lastro.research.planning import SOURCE_OF

Record = dict[str, object]


def analysis(plan: PlanoPesquisa) -> Record:
    return {
        "etapa": "analise",
        **plan.model_dump(include={"entidades", "tipo_informacao", "intencao", "metricas"}),
    }


def routing(plan: PlanoPesquisa) -> Record:
    reasons = {SOURCE_OF[kind]: f"informação {kind}" for kind in plan.tipo_informacao}
    chosen = {source: reasons.get(source, "fonte preferida") for source in plan.fontes_planejadas}
    return {"etapa": "roteamento", "fontes": chosen, "execucao": plan.execucao}


def after(
    gathered: Gathered, errands: Sequence[Errand], answer: RespostaPesquisa, began: datetime
) -> Iterator[Record]:
    findings = gathered.findings
    lookups = [
        {"chave": c.key, "achou": bool(f.entry)} for f in findings if f.need.is_lookup for c in f.need.routes
    ]
    assets = [each.subject.asset.codigo for each in gathered.studied + gathered.studied_peers]
    discovered = [code for code in assets if code not in gathered.plan.entidades]
    yield {"etapa": "descoberta", "buscas": lookups, "descobertas": discovered, "falhas": len(gathered.gaps)}
    yield {
        "etapa": "cache",
        "acertos": [
            {"chave": f.entry.key, "ttl_restante": round((f.entry.expires_at - began).total_seconds())}
            for f in findings
            if f.entry and f.entry.fetched_at < began
        ],
        "faltas": [errand.call.key for errand in errands if errand.attempts],
        "invalidadas": sum(errand.outdated for errand in errands),
    }
    yield {
        "etapa": "execucao",
        "chamadas": [
            {
                "chave": e.call.key,
                "requisicoes": e.requests,
                "segundos": round(e.seconds, 3),
                "falha": e.failure and e.failure.fault,
            }
            for e in errands
            if e.attempts
        ],
    }
    yield {
        "etapa": "fallback",
        "acionados": [
            {"assunto": f.need.topic, "ativo": f.need.asset and f.need.asset.codigo, "nivel": f.level}
            for f in findings
            if f.level != Level.PRIMARY and not f.need.is_lookup
        ],
    }
    yield {
        "etapa": "consolidacao",
        "status": answer.status,
        "confiabilidade": answer.metadados.confiabilidade_geral,
        "advertencias": len(answer.advertencias),
        "segundos": answer.metadados.tempo_execucao,
    }
