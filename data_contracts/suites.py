"""The Great Expectations suite that gates each normalised batch.

Importing this module takes seconds, so import it only when there is a batch to check.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as expect
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from data_contracts.base import MAX_AMOUNT_DIGITS
from data_contracts.columns import rules
from data_contracts.credit import FIRST_YEAR, LAST_YEAR, EventoNormalizado

_RULES = {rule.name: rule for rule in rules(EventoNormalizado)}
COLUMNS = (
    "identificador_cliente",
    "data_evento",
    "tipo_evento_normalizado",
    "valor_evento",
    "moeda",
    "status_evento_normalizado",
)


def failed_expectations(batch: pd.DataFrame) -> list[str]:
    """The expectations that a batch of events breaks, named without quoting any of its values.

    `batch` has `COLUMNS`, with `valor_evento` in cents. Each call has its own context, because a
    shared one gives wrong verdicts under threads.
    """
    context = gx.get_context(
        mode="ephemeral",
        project_config=DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            progress_bars=ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        ),
    )
    asset = context.data_sources.add_pandas("lastro").add_dataframe_asset("eventos")
    data = asset.add_batch_definition_whole_dataframe("lote").get_batch({"dataframe": batch})
    suite = gx.ExpectationSuite(name="eventos_normalizados", expectations=list(_expectations()))
    return sorted(
        f"{result.expectation_config.type}({result.expectation_config.kwargs['column']})"
        for result in data.validate(suite, result_format="BOOLEAN_ONLY").results
        if not result.success
    )


def _expectations() -> Iterator[Any]:
    for column in COLUMNS:
        yield expect.ExpectColumnValuesToNotBeNull(column=column)
        if allowed := _RULES[column].allowed:
            yield expect.ExpectColumnDistinctValuesToBeInSet(column=column, value_set=list(allowed))
    for column, shortest, longest in (
        ("identificador_cliente", 1, _RULES["identificador_cliente"].max_length),
        ("moeda", 3, 3),
    ):
        yield expect.ExpectColumnValueLengthsToBeBetween(column=column, min_value=shortest, max_value=longest)
    yield expect.ExpectColumnValuesToBeOfType(column="valor_evento", type_="int64")
    cents = 10 ** (MAX_AMOUNT_DIGITS + 2)
    dates = datetime(FIRST_YEAR - 1, 12, 30, tzinfo=UTC), datetime(LAST_YEAR + 1, 1, 3, tzinfo=UTC)
    for column, (low, high) in (("valor_evento", (-cents, cents)), ("data_evento", dates)):
        yield expect.ExpectColumnMinToBeBetween(column=column, min_value=low)
        yield expect.ExpectColumnMaxToBeBetween(column=column, max_value=high)
