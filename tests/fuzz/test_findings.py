"""Documents that once ended in a crash, a hang or a message unfit to show."""

import json
from decimal import Decimal

import pytest

from data_contracts.base import loads
from lastro.browser.planner.grammar import NotUnderstoodError, plan_instruction
from lastro.browser.planner.passwords import conceal
from lastro.browser.planner.questions import TOO_LONG
from lastro.core.masking import has_cpf, quote
from tests.fuzz.__main__ import TARGETS
from tests.fuzz.harness import REFUSAL, Input, attempt


def sources(**keys):
    entry = {"id_fonte": "a", "tipo_fonte": "api", "endpoint_ou_url": "http://127.0.0.1:1"} | keys
    return json.dumps({"fontes": [entry]})


def sized(number):
    return sources(api={"paginacao": {"tamanho": "N"}}).replace('"N"', number)


def step(action, params):
    return f'{{"action": "BROWSER_{action}", "params": {params}}}'


@pytest.mark.parametrize(
    ("target", "text", "cause"),
    [
        ("sources", sized("1e999999999"), "paginacao.tamanho: Input should be a valid integer"),
        ("sources", sized("1e30"), "past the limit of 64 bits"),
        ("sources", sources(**{"k" * 10_000: 1}), "kkk…: unknown key"),
        ("sources", sources(endpoint_ou_url="://:" * 5000), "at most 16000 characters"),
        ("sources", sources(formato_data="%d%m%Y" + "%%" * 50), "at most 100 characters"),
        ("sources", sources(tipo_fonte="navegador", navegador="a " * 5001), "at most 10000 characters"),
        ("plan", step("SCROLL", '{"amount": 1e999999999}'), "params.amount: Input should be a valid integer"),
        ("plan", step("WAIT", '{"seconds": 1e99999999999999999999}'), "params.seconds"),
        ("plan", step("SWITCH_TAB", f'{{"tab": {10**30}}}'), "params.tab"),
        ("plan", step("BACK", json.dumps({"\x1b" + "k" * 10_000: 1})), "kkk…: Extra inputs"),
        ("proposal", json.dumps({"done": {"where": "url", "shows": "\ud800"}}), "not a JSON object"),
    ],
    ids=range(11),
)
def test_it_is_refused_with_the_cause(target, text, cause):
    outcome = attempt(TARGETS[target], Input(text.encode()))
    assert outcome.kind == REFUSAL
    assert cause in outcome.detail


def test_only_a_number_of_absurd_size_stays_text():
    assert loads("[19.990, 1E+0400, 1e-99999]") == [Decimal("19.990"), Decimal("1e400"), "1e-99999"]


def test_cutting_a_quotation_leaves_no_cpf():
    assert not has_cpf(quote("x" * 29 + "529982247251"))


def test_an_instruction_that_is_too_long_is_not_planned_once_its_password_is_out():
    password = "x1" * 200
    text, secrets = conceal(f'type "{password}" in the password field{" " * 10_000}and click Save')
    assert (list(secrets.values()), password in text, "Save" in text) == ([password], False, False)
    with pytest.raises(NotUnderstoodError) as refusal:
        plan_instruction(text)
    assert str(refusal.value) == TOO_LONG["en"]
