"""The answer's text parts, from searches."""

from collections.abc import Sequence
from datetime import datetime

from data_contracts.research import ContextoQualitativo, FatosAdicionais, FonteConsultada
from data_contracts.research_readings import Leitura
from lastro.research.model import Entry, Finding
from lastro.research.rules.items import provenance
from lastro.research.rules.sentiment import sentiment

_EXCERPTS = 3


def context(finding: Finding, entry: Entry, now: datetime) -> ContextoQualitativo:
    reading = entry.reading
    summary = reading.resposta or _excerpts(reading)
    return ContextoQualitativo(
        resumo=summary,
        origem_resumo="resposta" if reading.resposta else "trechos",
        fontes_consultadas=_sources(reading),
        sentimento_mercado=sentiment(". ".join([summary, *(page.titulo for page in reading.paginas)])),
        **provenance(finding, entry, now),
    )


def facts(found: Sequence[tuple[Finding, Entry]], now: datetime) -> FatosAdicionais:
    """The question's own fact comes first, then text that stood in for numbers."""
    readings = [entry.reading for entry in {entry.key: entry for _, entry in found}.values()]
    return FatosAdicionais(
        informacao="\n".join(dict.fromkeys(map(_information, readings))),
        atributos=readings[0].atributos,
        fontes_consultadas=list({s.url: s for reading in readings for s in _sources(reading)}.values()),
        **provenance(*found[0], now),
    )


def _information(reading: Leitura) -> str:
    attributes = "; ".join(f"{name}: {value}" for name, value in reading.atributos.items())
    if stated := reading.resposta or attributes:
        return f"{reading.nome}: {stated}" if reading.nome else stated
    return _excerpts(reading)


def _excerpts(reading: Leitura) -> str:
    return " … ".join(page.trecho or page.titulo for page in reading.paginas[:_EXCERPTS])


def _sources(reading: Leitura) -> list[FonteConsultada]:
    return [
        FonteConsultada(titulo=p.titulo, url=p.url, relevancia=p.relevancia, data=p.data)
        for p in reading.paginas
    ]
