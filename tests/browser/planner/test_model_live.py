"""The model path against a real server, such as the one of `python -m benchmarks.small_model serve`.

It tests the protocol and our rules. How well the model plans is for the benchmark to say.
"""

import psutil
import pytest

from benchmarks.small_model import MENU
from lastro.browser.planner.model import propose
from lastro.core.llm import Model

# The environment as this process got it, since conftest clears every LASTRO_ variable.
GIVEN = psutil.Process().environ()
URL, NAME = GIVEN.get("LASTRO_TEST_LLM_URL"), GIVEN.get("LASTRO_TEST_LLM_MODEL", "local")

pytestmark = pytest.mark.skipif(not URL, reason="LASTRO_TEST_LLM_URL names no model server")


def test_a_real_model_gives_a_proposal_that_passes_the_contract():
    model = Model(URL, NAME, timeout=300)
    proposal = propose(model, "I want to see my invoices", "en", MENU, [], sites={}, secrets=[])
    assert proposal.actions[0].params.selector in [element.selector for element in MENU.elements]
    assert model.tokens_used > 500
