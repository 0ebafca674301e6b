from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.ledger import CATEGORIES
from lastro.core.text import unaccented
from lastro.ledger.language.categories import categorise, is_known, named, plausible, terms
from lastro.ledger.language.spelling import Speller
from lastro.ledger.language.vocabulary import Vocabulary, vocabulary
from lastro.ledger.model import Category

BAR = Category("despesa", "Lazer", "Bar")
HOME = Category("despesa", "Moradia")
FREELANCE = Category("receita", "Freelance")


def verdict(text, tipo=None, learned=None):
    return categorise(text.split(), tipo, learned or {})


def assert_filed(expected, tipo=None):
    """`expected` gives each category its texts, separated by commas."""
    wanted = {text.strip(): name for name, texts in expected.items() for text in texts.split(",")}
    found = {text: verdict(text, tipo).category for text in wanted}
    assert {text: category and category.categoria for text, category in found.items()} == wanted


def test_the_longest_phrase_wins():
    assert_filed({
        "Alimentação": "agua de coco, oleo de cozinha, cachorro quente, pao de acucar, garrafa de agua",
        "Contas": "conta de agua, conta da minha luz, conta do celular, recarga do celular",
        "Saúde": "plano de saude, alcool em gel, posto de saude",
        "Moradia": "guarda roupa, roupa de cama, agua sanitaria, caixa d agua",
        "Assinaturas": "amazon prime",
        None: "mercado livre, mercado pago, garrafa pet",
    })  # fmt: skip


def test_plurals_and_diminutives_need_no_entry():
    assert_filed({
        "Alimentação": "paes, pasteis, cafezinho, lanchinhos, hamburgueres, franguinho, paezinhos",
        "Vestuário": "blusinha, camisetas, aneis",
        "Transporte": "passagens, uberzinho",
        None: "sobrinha, vizinho, caminho, milhoes, times, carrinho",
    })  # fmt: skip


def test_what_a_thing_is_for_beats_the_thing():
    assert_filed({
        "Presentes e doações": "presente uma panela, doei racao, tenis de natal pro pai",
        "Pets": "remedio do gato, frango pro cachorro, racao e remedio do gato, consulta no veterinario",
        "Transporte": "lampada do carro, som pro carro, aluguel de carro, uber pra comprar presente",
        "Impostos e taxas": "ipva do carro, multa da moto, anuidade do cartao",
        "Educação": "xerox da faculdade, uniforme da escola, curso de maquiagem",
    })  # fmt: skip


def test_a_service_has_the_category_of_what_it_is_of():
    assert_filed({
        "Eletrônicos": "conserto do celular, seguro do notebook",
        "Vestuário": "aluguel do vestido",
        "Saúde": "matricula na academia, mensalidade do pilates",
        "Moradia": "aluguel, aluguel do apto, taxa do condominio, conserto da geladeira",
        "Contas": "fatura da vivo, fatura de luz",
    })  # fmt: skip


def test_the_thing_beats_a_store_or_a_destination():
    assert_filed({
        "Eletrônicos": "fone no mercado livre, shopee fone",
        "Transporte": "uber pro shopping, estacionamento do hospital, corrida pro veterinario, uber hospital",
        "Alimentação": "lanche no posto, comida no posto, agua no posto, almoco na viagem, almoco no bar",
        "Saúde": "remedio no mercado, fui no mercado e comprei remedio",
        "Cuidados pessoais": "shampoo na farmacia",
    })  # fmt: skip


def test_a_venue_beats_what_is_consumed_there():
    assert_filed({
        "Lazer": "cerveja no bar, pipoca no cinema, pastel no boteco, bar do peixe, hotel com cafe da manha",
        "Alimentação": "cerveja no mercado, detergente no mercado, pizza e cerveja, arroz e detergente",
    })  # fmt: skip


def test_a_word_with_two_senses_follows_its_neighbours():
    assert_filed({
        "Contas": "agua, luz e agua",
        "Alimentação": "agua no restaurante, arroz e oleo, pastel e agua",
        "Transporte": "oleo na oficina, bateria na oficina",
    })  # fmt: skip
    assert [rival.categoria for rival in verdict("oleo").rivals] == ["Alimentação", "Transporte"]


def test_what_an_unknown_thing_is_made_of_does_not_decide():
    assert_filed({None: "comprei um berimbau de madeira", "Moradia": "comprei madeira"})


def test_a_thing_with_no_category_does_not_take_that_of_the_place():
    assert_filed({None: "cigarro no posto, advogado da faculdade, saque do fgts"})


def test_a_general_store_or_a_vague_thing_has_no_category():
    assert_filed(
        {None: "shopee, um negocio na amazon, magalu, boleto, pro meu vizinho, pra marisa, oi gastei"}
    )


@pytest.mark.parametrize(
    ("text", "rivals"),
    [
        ("entre roupa e remedio", {"Vestuário", "Saúde"}),
        ("no mercado e na farmacia", {"Alimentação", "Saúde"}),
        ("gasolina e mercado", {"Transporte", "Alimentação"}),
        ("mercado e gasolina", {"Transporte", "Alimentação"}),
        ("presente e almoco", {"Presentes e doações", "Alimentação"}),
        ("racao do gato e remedio", {"Pets", "Saúde"}),
        ("aluguel e luz", {"Moradia", "Contas"}),
    ],
)
def test_unrelated_things_for_one_amount_are_rivals(text, rivals):
    found = verdict(text, "despesa")
    assert (found.category, {rival.categoria for rival in found.rivals}) == (None, rivals)


def test_money_that_came_in_has_only_income_categories():
    expected = {
        "Vendas": "vendi o celular, faturei vendendo bolo",
        "Investimentos": "recebi o aluguel, juros da poupanca",
        "Reembolso": "estorno do uber, a firma me reembolsou, restituicao do imposto de renda",
        "Freelance": "recebi da faxina",
        "Transferência": "caiu o resgate do cdb",
        None: "recebi, ganhei de presente, caiu na poupanca, recebi do mercado",
    }
    assert_filed(expected, "receita")


def test_help_with_the_rent_is_not_rent():
    assert_filed({None: "ganhei pra pagar o aluguel, recebi do meu irmao do aluguel"}, "receita")


def test_money_that_went_out_is_never_income():
    expected = {
        "Moradia": "paguei o salario da diarista",
        "Transferência": "paguei a fatura, paguei a fatura do cartao",
        None: "paguei o freela",
    }
    assert_filed(expected, "despesa")


def test_with_no_verb_the_word_decides_the_type():
    assert_filed({
        "Salário": "salario",
        "Freelance": "freela",
        "Reembolso": "estorno do uber, uber estornado",
        "Moradia": "aluguel, salario da diarista",
        "Alimentação": "mercado com o cashback",
    })  # fmt: skip


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("supermecado", "supermercado"),
        ("gasolna", "gasolina"),
        ("gazolina", "gasolina"),
        ("alugeul", "aluguel"),
        ("ifod", "ifood"),
        ("cabelereiro", "cabeleireiro"),
        ("almoso", "almoco"),
        ("netfliz", "netflix"),
        ("farmasia", "farmacia"),
        ("estacionamrnto", "estacionamento"),
    ],
)
def test_a_misspelling_is_read_and_owned_up_to(typed, meant):
    assert verdict(typed) == verdict(meant)._replace(misspelt=True)
    assert verdict(typed).category


def test_ordinary_words_and_names_are_not_misspellings():
    assert_filed(
        {None: "sinto, cadeia, bolso, campanha, macaco, sarah, beth, freitas, maio, bota ai, lancei"}
    )


def test_short_words_and_ties_are_not_corrected():
    speller = Speller(["bar", "pasta", "posta", "mercado"], ordinary=["merado"])
    assert [speller.correct(word) for word in ("bra", "psta", "merado", "mecrado")] == [
        None,
        None,
        None,
        "mercado",
    ]
    assert Speller(["pastel", "postel"]).correct("pstel") is None


@pytest.mark.parametrize(
    ("text", "merchant", "unknown"),
    [
        ("cerveja no zeca", "zeca", True),
        ("gastei no kibarato", "kibarato", True),
        ("paguei pra dona cida", "dona cida", True),
        ("padaria do ze", "padaria ze", False),
        ("uber pro centro", "uber", False),
        ("remedio pra maria", "remedio", False),
        ("fone na shopee", "shopee", False),
        ("mandei pro joao", "joao", False),
        ("mandei pro meu vizinho", "vizinho", False),
        ("comprei um berimbau", "berimbau", False),
        ("comprei um negocio", None, False),
        ("torrei", None, False),
    ],
)
def test_the_merchant_is_the_place_or_payee_or_else_the_thing(text, merchant, unknown):
    found = verdict(text)
    assert (found.merchant, found.unknown) == (merchant, unknown)


@pytest.mark.parametrize("text", ["zeca", "almoco no zeca", "paguei o zeca", "restaurante do zeca"])
def test_a_learned_rule_beats_the_vocabulary(text):
    found = verdict(text, "despesa", {"zeca": BAR})
    assert (found.category, found.learned, found.merchant) == (BAR, True, "zeca")


def test_the_longest_learned_rule_wins():
    assert verdict("padaria do ze", None, {"padaria": HOME, "padaria ze": BAR}).category == BAR


@pytest.mark.parametrize(
    ("text", "tipo", "learned"),
    [
        ("uber pro zeca", None, {"zeca": BAR}),
        ("fone no mercado livre", None, {"mercado": BAR}),
        ("cerveja no mercado", None, {"cerveja": HOME}),
        ("paguei o zeca", "despesa", {"zeca": FREELANCE}),
    ],
)
def test_a_learned_rule_is_only_for_its_merchant_and_type(text, tipo, learned):
    assert not verdict(text, tipo, learned).learned


@pytest.mark.parametrize(
    ("text", "tipo", "category"),
    [
        ("muda pra lazer", "despesa", ("despesa", "Lazer", None)),
        ("comida", None, ("despesa", "Alimentação", None)),
        ("alimentcao", None, ("despesa", "Alimentação", None)),
        ("cuidados pessoais", None, ("despesa", "Cuidados pessoais", None)),
        ("contas", None, ("despesa", "Contas", None)),
        ("no supermercado", None, ("despesa", "Alimentação", "Supermercado")),
        ("foi um tenis", "despesa", ("despesa", "Vestuário", "Calçados")),
        ("bota em outros", "despesa", ("despesa", "Outros", None)),
        ("outro", None, ("despesa", "Outros", None)),
        ("outros", "receita", ("receita", "Outras receitas", None)),
        ("outra receita", "despesa", ("receita", "Outras receitas", None)),
        ("salario", "despesa", ("receita", "Salário", None)),
        ("aluguel", "receita", ("receita", "Investimentos", "Aluguel")),
        ("foi outro dia", None, None),
        ("foi outra coisa", None, None),
        ("nao sei", None, None),
    ],
)
def test_an_answer_chooses_a_category(text, tipo, category):
    assert named(text.split(), tipo) == category


def test_every_category_can_be_chosen_by_its_name():
    for tipo, names in CATEGORIES.items():
        for name in names:
            assert named(unaccented(name).split(), None) == (tipo, name, None)


def test_terms_give_their_place_and_stores_have_no_categories():
    found = terms(["comprei", "agua", "de", "coco", "na", "shopee"])
    assert found == [(1, 4, (("despesa", "Alimentação", "Bebidas"),), False), (5, 6, (), True)]
    assert [is_known(word) for word in ("pasteis", "shopee", "xablau")] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "slip", "dear"), [("padaria", 5000, 600), ("aluguel", 2, 15000), ("uber", 3000, 400)]
)
def test_only_a_likely_slip_is_implausible(text, slip, dear):
    low, high = plausible(verdict(text).category)
    assert [low <= Decimal(amount) <= high for amount in (slip, dear)] == [False, True]


def test_relations_in_the_data_name_tables_that_exist():
    groups = vocabulary().groups
    tables = {"/".join(filter(None, category[1:])) for category in groups}
    assert {
        path for group in groups.values() for path in group.serves | group.claims | group.goes_with
    } <= tables


@pytest.mark.parametrize(
    ("table", "complaint"), [({"Comida": {}}, "'Comida'"), ({"Lazer": {"thing": "bar"}}, "'thing'")]
)
def test_a_fault_in_the_data_is_named(table, complaint):
    grammar = dict.fromkeys(("of", "at", "for", "with", "and", "determiners", "before_common_nouns"), "")
    with pytest.raises(ValueError, match=complaint):
        Vocabulary([table], {"grammar": grammar})


WORDS = st.sampled_from(sorted(vocabulary().words)) | st.sampled_from(
    ["de", "no", "pra", "e", "um", "outros"]
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(WORDS | st.text(max_size=8), max_size=6), st.sampled_from([None, "despesa", "receita"]))
def test_any_words_give_a_verdict_of_the_right_type_and_never_outros(words, tipo):
    found = categorise(words, tipo, {})
    assert not (found.category and found.rivals)
    for category in filter(None, (found.category, *found.rivals)):
        assert category.tipo in (tipo or category.tipo, "transferencia")
        assert category.categoria in set(CATEGORIES[category.tipo]) - {"Outros", "Outras receitas"}
    if found.category and found.merchant:
        taught = found.category._replace(subcategoria="Ensinada")
        assert categorise(words, tipo, {found.merchant: taught}).category == taught
