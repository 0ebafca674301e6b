"""A flow's parameters as the Prefect UI's form."""

from typing import Any

from prefect import Flow


def schema_of(flow: Flow[..., Any]) -> dict[str, Any]:
    return flow.parameters.model_dump_for_openapi()
