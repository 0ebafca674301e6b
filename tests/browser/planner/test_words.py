"""Targets, languages and passwords."""

import pytest

from lastro.browser.planner.languages import language_of
from lastro.browser.planner.passwords import conceal
from lastro.browser.planner.targets import parse_target


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Publish", {"name": "Publish"}),
        ("New tab", {"name": "New tab"}),
        ("Menu", {"name": "Menu"}),
        ("the second field", {"role": "field", "index": 2}),
        ("o último link", {"role": "link", "index": -1}),
        ("a 3ª caixa de seleção", {"role": "checkbox", "index": 3}),
        ("a lista", {"role": "select"}),
        ("botão Salvar", {"role": "button", "name": "Salvar"}),
        ("the search box", {"role": "search"}),
        ("the First name field", {"role": "field", "name": "First name"}),
        ("link containing 2026", {"role": "link", "contains": "2026"}),
        ('the "Edit" link in the row of Ana', {"role": "link", "name": "Edit", "near": "Ana"}),
        ("botão OK do diálogo", {"role": "button", "name": "OK", "within": {"role": "dialog"}}),
        ("the cheapest one", {"name": "the cheapest one"}),
        ("the 0th field", {"name": "the 0th field"}),
    ],
)
def test_a_target_is_read_or_taken_whole(text, target):
    assert parse_target(text).model_dump(exclude_none=True) == target


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Abra o Google", "pt"),
        ("clique em Add to the cart", "pt"),
        ('click "Não, por favor, de novo"', "en"),
        ("Buy the cheapest one", "en"),
        ("PETR4", "pt"),
        ("", "pt"),
    ],
)
def test_the_language_is_that_of_the_commands(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("wording", "secret"),
    [
        ("entre com usuário ana e senha {}, por favor", "S3nh@.forte!"),
        ('log in as ana with password "{}"', "a b, then c"),
        ("digite {} no campo senha", "abc"),
        ("digite a senha {} no campo Senha", "abc"),
        ("type ana in the username field and {} in the password field", "hunter"),
        ('type "{}" into the "Confirm password" field', "x y"),
        ('Fill "Password" with "{}"', "x1"),
        ("preencha o campo senha com {} e clique em Entrar", "segredo"),
        ("minha senha do banco é {}, pague a conta", "abc 123"),
        ("a senha e {}", "abc123"),
        ("use o token {} para baixar o extrato", "ghp_abc123"),
        ("PIN: {}", "1234"),
        ("senha={}", "abc"),
        ("log in with ana / {}", "hunter2"),
        ("entre com ana/{} e pague a conta", "hunter2"),
        ("open https://ana:{}@example.com", "pw1"),
        ("digite {} no campo Repita a nova senha", "abc"),
        ("digite {} nos dois campos de senha", "abc"),
        ("enter {} for password", "abc"),
        ("digite {} em #password", "abc"),
        ("fill input[type=password] with {}", "abc"),
        ("preencha Senha do cartao de credito com {}", "4321"),
        ("clique no campo Senha e digite {}", "abc"),
        ("usuario: ana\nsenha:\n{}", "abc"),
        ("a senha e {}", "abc"),
        ("{} é a minha senha", "abc"),
        ("faca login em example.com com ana e {}", "abc"),
        ("log in with credentials ana:{}", "abc"),
        ("a senha, como combinado, continua {}", "Xy9!kq"),
    ],
)
def test_a_secret_in_clear_is_taken_out(wording, secret):
    assert conceal(wording.format(secret)) == (wording.format("{{secret:TYPED_1}}"), {"TYPED_1": secret})


@pytest.mark.parametrize(
    "instruction",
    [
        "clique em Esqueci minha senha e digite ana no campo Email",
        "click the Change password link",
        "verifique se o texto contém Senha incorreta",
        'verify that the text contains "Password changed"',
        "log in as ana and click Save",
        "entre com usuario Ana2Silva e senha {{secret:A}} e selecione ContaPJ2",
        "fill #passengers with 2",
        "digite a senha {{secret:A}} e digite {{secret:B}} no campo senha",
    ],
)
def test_other_words_stay(instruction):
    assert conceal(instruction) == (instruction, {})


def test_an_old_and_a_new_password_are_both_taken_out():
    assert sorted(conceal("troque a senha de abc para xyz")[1].values()) == ["abc", "xyz"]


def test_each_secret_has_one_name_that_is_not_in_use():
    text, secrets = conceal("senha {{secret:TYPED_1}}; senha a1; PIN 22; senha a1")
    assert secrets == {"TYPED_2": "a1", "TYPED_3": "22"}
    assert text.count("{{secret:TYPED_2}}") == 2
