from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.research_plan import AnaliseSemantica, RequisicaoPesquisa
from lastro.research.language import analyse, asset, find_assets, parse_period
from lastro.research.language.catalogue import aliases
from lastro.research.language.lexicon import cue_words

TODAY = date(2026, 12, 23)
KINDS = ["numerica", "qualitativa", "factual"]
ACCENTS = str.maketrans("aeiouc", "ãéíôúç")
JOINTS = ["e", ",", "?", "da", "a", "de", "entre", "desde", "3%", "-2,5%", "31/02", "2024", "3t25", "petr4"]

words = st.sampled_from(sorted(cue_words())) | st.sampled_from(sorted(aliases())) | st.sampled_from(JOINTS)
sentences = st.lists(words, min_size=1, max_size=14).map(" ".join)
texts = sentences | st.text(min_size=1).map("x{}".format) | st.lists(sentences, min_size=20).map(" ".join)


@settings(max_examples=100)
@given(texts, st.none() | texts, st.lists(words | st.text(max_size=8), max_size=3), st.none() | sentences)
def test_any_request_gives_a_valid_analysis(question, context, tickers, period):
    request = RequisicaoPesquisa(
        objetivo=question[:4000], contexto=context, tickers=tickers, periodo=period and period[:200]
    )
    analysis = analyse(request, TODAY)
    assert AnaliseSemantica.model_validate_json(analysis.model_dump_json()) == analysis
    assert analysis.tipo_informacao == [kind for kind in KINDS if kind in analysis.tipo_informacao] != []
    assert analysis.entidades == list(dict.fromkeys(found.codigo for found in analysis.ativos))
    assert bool(analysis.metricas) == ("numerica" in analysis.tipo_informacao)
    assert analysis.intencao
    for query in (analysis.consulta_qualitativa, analysis.consulta_factual):
        assert 0 < len(query) <= 380
        assert query == query.lower()


@settings(max_examples=100)
@given(sentences)
def test_case_and_accents_change_nothing(question):
    plain, *others = (
        analyse(RequisicaoPesquisa(objetivo=text), TODAY)
        for text in (question, question.upper(), question.title().translate(ACCENTS))
    )
    assert others == [plain, plain]


@settings(max_examples=100)
@given(texts | st.text("0123456789/-. a"), st.dates())
def test_any_text_can_be_read_on_any_day(text, today):
    if found := parse_period(text, today):
        assert found[1].inicio <= found[1].fim
    asset(text)
    assert all(asset(each.codigo) == each for each in find_assets(text))
