import json
import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated

import jsonschema
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, ValidationError

from data_contracts import credit
from data_contracts.base import Contract, loads
from data_contracts.catalog import CONTRACTS
from data_contracts.columns import rules, violations

ROW_MODELS = [credit.EventoNormalizado, credit.EventoRelevante, credit.PayloadAtualizacao, credit.RespostaApi]
EDGES = ["0", "0.001", "-19.99", "1.500", "999999999999999.99", "1000000000000000", "-1000000000000000"]
TYPES = {
    "text": pa.string(),
    "decimal": pa.decimal128(30, 3),
    "time": pa.timestamp("us", "UTC"),
    "integer": pa.int64(),
    "real": pa.float64(),
    "flag": pa.bool_(),
}
# For each kind of column: a value that every contract takes, and values on both sides of the rules.
VALUES = {
    "text": ("BRL", ["", " ", "brl", "BRL\n", "BRLX", "ÇÃO", *("é" * n for n in (100, 101, 200, 201))]),
    "decimal": (Decimal(1), [Decimal(edge) for edge in EDGES]),
    "time": (datetime(2025, 1, 1, tzinfo=UTC), [datetime(1900, 1, 1, tzinfo=UTC)]),
    "integer": (200, [-1, 99, 100, 999, 1000]),
    "real": (0.5, [-0.01, 0.0, 1.0, 1.01, float("nan"), float("inf")]),
    "flag": (True, [False]),
}


def fields(model):
    return [(r.name, pa.struct(fields(r.model)) if r.model else TYPES[r.kind]) for r in rules(model)]


@st.composite
def rows(draw, model):
    """A valid row with up to two fields changed, so that about half are accepted."""
    changed = draw(st.sets(st.sampled_from([rule.name for rule in rules(model)]), max_size=2))
    row = {}
    for rule in rules(model):
        usual, others = (draw(rows(rule.model)), []) if rule.model else VALUES[rule.kind]
        usual, others = (rule.allowed[0], [*rule.allowed, *others]) if rule.allowed else (usual, others)
        row[rule.name] = draw(st.sampled_from([*others, None])) if rule.name in changed else usual
    return row


def accepts(model, row):
    try:
        model.model_validate(row)
    except ValidationError:
        return False
    return True


@pytest.mark.parametrize("model", ROW_MODELS)
@given(data=st.data())
def test_the_column_check_and_the_model_accept_the_same_rows(model, data):
    batch = data.draw(st.lists(rows(model), min_size=1, max_size=8))
    table = pa.Table.from_pylist(batch, pa.schema(fields(model)))
    table = table.drop_columns(data.draw(st.sets(st.sampled_from(table.column_names), max_size=1)))
    broken = violations(model, table).values()
    by_column = [not any(mask[at] for mask in broken) for at in range(len(table))]
    assert by_column == [accepts(model, row) for row in table.to_pylist()]


def test_a_column_of_the_wrong_type_or_name_breaks_the_contract():
    table = pa.table({"idempotency_key": [1], "status_execucao": ["sucesso"], "other": ["x"]})
    assert set(violations(credit.RespostaApi, table)) == {"idempotency_key", "other"}


def test_a_constraint_with_no_column_form_is_an_error_and_not_skipped():
    class Even(Contract):
        number: Annotated[int, Field(multiple_of=2)]

    with pytest.raises(TypeError, match="number"):
        rules(Even)


def test_the_briefs_examples_validate_as_they_stand(shared):
    brief = (shared / "briefs" / "credit.md").read_text()
    examples = re.findall(r"^  \{$.*?^  \}$", brief, re.DOTALL | re.MULTILINE)
    stages = [model for name, model in CONTRACTS.items() if re.match(r"credit\.\d", name)]
    for model, example in zip(stages, examples, strict=True):
        assert loads(model.model_validate_json(example).model_dump_json(exclude_unset=True)) == loads(example)
        jsonschema.validate(json.loads(example), model.model_json_schema())


def test_money_goes_through_json_as_a_number_with_all_its_digits():
    text = '{"linhas":1,"valor":12345678901234567.80}'
    assert credit.Total.model_validate_json(text).model_dump_json() == text
    assert credit.Total.model_validate_json('{"linhas":1,"valor":"0.10"}').valor == Decimal("0.10")


def test_totals_that_do_not_add_up_are_refused():
    parts = dict.fromkeys(credit.Conciliacao.model_fields, {"linhas": 0, "valor": 0})  # noqa: RUF024
    with pytest.raises(ValidationError, match="add up"):
        credit.Conciliacao(**parts | {"lidos": {"linhas": 0, "valor": "0.01"}})
    with pytest.raises(ValidationError, match="must equal"):
        credit.ResumoExecucao(total_eventos=2, atualizados=1, ignorados=0, falhas=0, para_reprocessamento=[])


def test_a_validation_error_does_not_quote_its_input():
    with pytest.raises(ValidationError) as error:
        credit.EventoRelevante.model_validate({"identificador_cliente": "52998224725"})
    assert "52998224725" not in str(error.value)
