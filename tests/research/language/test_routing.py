import json
from datetime import date
from itertools import cycle
from pathlib import Path

from data_contracts.research_plan import RequisicaoPesquisa
from lastro.research.language import analyse

TODAY = date(2026, 12, 23)
SOURCES = {"numerica": "brapi", "qualitativa": "tavily", "factual": "serper"}


def routed(question):
    analysis = analyse(RequisicaoPesquisa(objetivo=question), TODAY)
    return "".join(kind[0] for kind in analysis.tipo_informacao), analysis.entidades


def labelled():
    lines = Path(__file__).with_name("questions.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    return {question: (kinds, " ".join(entities).split()) for question, kinds, *entities in rows}


def test_the_shared_questions_get_their_sources_and_entities(shared):
    lines = (shared / "data/research/questions.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines):
        analysis = analyse(RequisicaoPesquisa(objetivo=case["objetivo"]), TODAY)
        sources = [SOURCES[kind] for kind in analysis.tipo_informacao]
        assert (sources, analysis.entidades) == (case["fontes"], case["entidades"]), case["objetivo"]


def test_our_questions_get_their_kinds_and_entities():
    cases = labelled()
    assert {question: routed(question) for question in cases} == cases


def test_small_talk_changes_no_route():
    cases, frames = (
        labelled(),
        cycle(["oi, {}", "opa blz? {}", "bom dia {} pfv", "me diz uma coisa, {}, vlw"]),
    )
    assert {question: routed(next(frames).format(question)) for question in cases} == cases
