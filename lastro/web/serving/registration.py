"""Puts the block types and the deployments of `prefect.yaml` on the server, keeping the user's edits."""

from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from prefect import Flow
from prefect.blocks.core import Block

from blocks import browser, credit, llm, research, schedules, store
from lastro.web.serving import forms
from lastro.web.serving.prefect_api import PrefectApi
from lastro.web.serving.schedules import NEEDS, WAITING

_DONE_BY_THE_SERVICE = {"alerts"}


def definitions() -> list[dict[str, Any]]:
    shipped = files("lastro") / "prefect.yaml"
    file = shipped if shipped.is_file() else Path(__file__).parents[3] / "deployments" / "prefect.yaml"
    found: list[dict[str, Any]] = yaml.safe_load(file.read_text("utf-8"))["deployments"]
    return found


def flow_of(definition: dict[str, Any]) -> Flow[..., Any]:
    module, _, name = definition["entrypoint"].rpartition(".")
    flow: Flow[..., Any] = getattr(import_module(module), name)
    return flow


def register_blocks(api: PrefectApi) -> None:
    known = {schema["checksum"] for schema in api.find("block_schemas")}
    for module in (browser, credit, llm, research, schedules, store):
        for kind in vars(module).values():
            is_ours = Block.is_block_class(kind) and kind.__module__ == module.__name__
            if is_ours and kind._calculate_schema_checksum() not in known:
                kind.register_type_and_schema(_sync=True)


def register_deployments(api: PrefectApi) -> dict[str, str]:
    """The ids of those that the service runs, by name. One that is on a work pool is left to its workers."""
    flows = {flow["name"]: flow["id"] for flow in api.find("flows")}
    existing = {(each["flow_id"], each["name"]): each for each in api.find("deployments")}
    served = {}
    for definition in definitions():
        name, flow = definition["name"], flow_of(definition)
        flow_id = flows.get(flow.name) or api.call("POST", "/flows/", {"name": flow.name})["id"]
        ours = {
            "description": definition["description"],
            "entrypoint": definition["entrypoint"],
            "parameter_openapi_schema": forms.schema_of(flow),
        }
        if not (found := existing.get((flow_id, name))):
            found = api.call(
                "POST", "/deployments/", ours | _first_settings(definition) | {"flow_id": flow_id}
            )
        elif found["work_pool_name"]:
            continue
        elif any(found[key] != value for key, value in ours.items()):
            api.call("PATCH", f"/deployments/{found['id']}", ours)
        served[name] = found["id"]
    return served


def _first_settings(definition: dict[str, Any]) -> dict[str, Any]:
    """What is the user's to change from then on."""
    name, limit = definition["name"], definition.get("concurrency_limit")
    settings = {
        "name": name,
        "parameters": definition.get("parameters", {}),
        "tags": [WAITING] if name in NEEDS else [],
        "schedules": [
            {
                "slug": schedule["slug"],
                "active": schedule.get("active", True) and name not in _DONE_BY_THE_SERVICE,
                "schedule": {"cron": schedule["cron"], "timezone": schedule["timezone"]},
            }
            for schedule in definition.get("schedules", [])
        ],
    }
    if limit:
        settings["concurrency_limit"] = limit["limit"]
        settings["concurrency_options"] = {"collision_strategy": limit["collision_strategy"]}
    return settings
