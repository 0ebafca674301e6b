"""A flow's parameters as the Prefect UI's form.

The UI draws a union as tabs, and opens an optional one on "None", with no field in sight.
"""

from typing import Any

from prefect import Flow


def schema_of(flow: Flow[..., Any]) -> dict[str, Any]:
    schema: dict[str, Any] = flow.parameters.model_dump_for_openapi()
    return schema | {"properties": {name: _plain(field) for name, field in schema["properties"].items()}}


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """It accepts the same values: a path or a time is text, and Prefect lets null into what is optional."""
    if "anyOf" not in field:
        return field
    kinds: list[dict[str, Any]] = [kind for kind in field["anyOf"] if kind.get("type") != "null"]
    if (text := {"type": "string"}) in kinds:
        kinds = [text, *(kind for kind in kinds if kind.get("type") != "string")]
    if len(kinds) > 1 or "enum" in kinds[0]:
        return field | {"anyOf": kinds + [kind for kind in field["anyOf"] if kind.get("type") == "null"]}
    kept: dict[str, Any] = {
        key: value for key, value in field.items() if key != "anyOf" and value is not None
    }
    return kinds[0] | kept
