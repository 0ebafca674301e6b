"""Commands mean together what they mean apart."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lastro.browser.planner.grammar import plan_instruction

COMMANDS = {
    (", ", " e ", "; ", ". ", ", depois ", "\n"): [
        'digite "a" no campo Nome',
        "digite Recife no campo Cidade",
        "no campo Bairro, digite Centro",
        "preencha o campo CPF com 52998224725",
        "clique em Salvar",
        'clique no botão "Enviar"',
        "marque a caixa Aceito",
        "selecione SP no campo Estado",
        "abra example.com",
        "tire um print",
    ],
    (", ", " and ", ", and ", "; ", ". ", ", then "): [
        'enter "admin" in the Username field',
        "type Recife into the City field",
        "click Save",
        'click the "Log in" button',
        "check the Terms checkbox",
        'select "SP" from the State list',
        "open example.com",
        "take a screenshot",
    ],
}


@pytest.mark.parametrize("joints", COMMANDS, ids=["pt", "en"])
@given(st.data())
def test_joined_commands_give_each_ones_steps(joints, data):
    commands = data.draw(st.lists(st.sampled_from(COMMANDS[joints]), min_size=2, max_size=4))
    instruction = commands[0] + "".join(data.draw(st.sampled_from(joints)) + each for each in commands[1:])
    apart = [action for each in commands for action in plan_instruction(each).actions]
    assert plan_instruction(instruction).actions == apart
