"""What the Prefect server keeps of Lastro's own flow runs. The server may have other people's too."""

import logging
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.exceptions import PrefectHTTPStatusError
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, get_current_settings, temporary_settings

from data_contracts.base import iso
from data_contracts.service_health import Desfechos, LinhaLog, Logs
from lastro.core.errors import BusyError
from lastro.core.masking import mask
from lastro.core.times import now

FLOWS = (
    *("credit-update", "credit-backfill", "credit-replay", "credit-fix", "credit-undo", "credit-schedule"),
    "credit-deliver",
    *("market-research", "market-research-batch", "market-watchlist"),
    *("browser-session", "ledger-entry", "lastro-clean-up", "lastro-alerts"),
)
LINES_PER_PAGE = 200
_OURS = {"name": {"any_": FLOWS}}
_FAILED = ["FAILED", "CRASHED"]
_ENDED = ["COMPLETED", "CANCELLED", *_FAILED]
_RUNS_PER_DELETE = 50  # the server's limit
_LONGEST_LINE = 2000
_LOGS_ARRIVE_WITHIN = timedelta(seconds=15)
_LEVELS = (logging.CRITICAL, logging.ERROR, logging.WARNING, logging.INFO)


@contextmanager
def impatient_client(seconds: float) -> Iterator[SyncPrefectClient]:
    """It tries each request once, for `seconds` at most."""
    options: dict[str, Any] = {"timeout": seconds}
    if (get_current_settings().api.url or "http:").startswith("http:"):
        options["verify"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # spares loading the authorities
    with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}), get_client(options, sync_client=True) as client:
        yield client


def outcomes(client: SyncPrefectClient, start: datetime) -> dict[str, Desfechos]:
    """Of the runs that have ended since `start`, by flow."""

    def count(flow: str, states: list[str]) -> int:
        # A run that crashed before it began has no end.
        periods = ({"end_time": {"after_": iso(start)}}, _never_began({"after_": iso(start)}))
        named, state = {"name": {"any_": [flow]}}, {"state": {"type": {"any_": states}}}
        return sum(
            _ask(client, "/flow_runs/count", flows=named, flow_runs=state | period)
            for period in (periods if states == _FAILED else periods[:1])
        )

    return {
        flow: Desfechos(sucessos=count(flow, ["COMPLETED"]), falhas=count(flow, _FAILED))
        for flow in _flow_names(client).values()
    }


def logs(client: SyncPrefectClient, after: datetime | None, prefect_ui: str) -> Logs:
    """The latest lines, or those from `after` on. Runs send theirs late, so the cursor stays behind."""
    settled = now() - _LOGS_ARRIVE_WITHIN
    lines = _ask(
        client,
        "/logs/filter",
        logs={"timestamp": {"after_": iso(after)}} if after else None,
        sort="TIMESTAMP_ASC" if after else "TIMESTAMP_DESC",
        limit=LINES_PER_PAGE,
    )
    lines = lines if after else lines[::-1]
    is_behind = after and len(lines) == LINES_PER_PAGE
    flows = _flows_of(client, {line["flow_run_id"] for line in lines} - {None})
    return Logs(
        linhas=[
            LinhaLog(
                id=line["id"],
                momento=line["timestamp"],
                nivel=logging.getLevelName(next((n for n in _LEVELS if line["level"] >= n), logging.DEBUG)),
                mensagem=mask(line["message"])[:_LONGEST_LINE],
                fluxo=flows[run],
                flow_run=run,
                url=f"{prefect_ui}/runs/flow-run/{run}",
            )
            for line in lines
            if (run := line["flow_run_id"]) in flows
        ],
        proximo=lines[-1]["timestamp"] if is_behind else max(settled, after or settled),
    )


def remove_runs(client: SyncPrefectClient, before: datetime, *, seconds: float) -> int:
    """The server drops a run's tasks and logs with it, but not its artifacts."""
    deadline, removed = time.monotonic() + seconds, 0
    for age in ({"end_time": {"before_": iso(before)}}, _never_began({"before_": iso(before)})):
        old = age | {"state": {"type": {"any_": _ENDED}}}
        while runs := _ask(client, "/flow_runs/filter", flows=_OURS, flow_runs=old, limit=_RUNS_PER_DELETE):
            if time.monotonic() > deadline:
                raise BusyError(f"time ran out after {removed} flow runs; the next clean-up goes on")
            ids = {"any_": [run["id"] for run in runs]}
            while artifacts := _ask(client, "/artifacts/filter", artifacts={"flow_run_id": ids}):
                for artifact in artifacts:
                    _delete_artifact(client, artifact["id"])
            removed += len(_ask(client, "/flow_runs/bulk_delete", flow_runs=old | {"id": ids})["deleted"])
    return removed


def _delete_artifact(client: SyncPrefectClient, artifact: str) -> None:
    try:
        client.request("DELETE", "/artifacts/{id}", path_params={"id": artifact})
    except PrefectHTTPStatusError as error:
        if error.response.status_code != 404:
            raise


def _never_began(expected: dict[str, str]) -> dict[str, Any]:
    return {"end_time": {"is_null_": True}, "expected_start_time": expected}


def _flows_of(client: SyncPrefectClient, runs: set[str]) -> dict[str, str]:
    if not runs:
        return {}
    ours = _ask(client, "/flow_runs/filter", flows=_OURS, flow_runs={"id": {"any_": list(runs)}})
    names = _flow_names(client)
    return {run["id"]: names[run["flow_id"]] for run in ours}


def _flow_names(client: SyncPrefectClient) -> dict[str, str]:
    return {flow["id"]: flow["name"] for flow in _ask(client, "/flows/filter", flows=_OURS)}


def _ask(client: SyncPrefectClient, path: Any, **body: object) -> Any:
    return client.request("POST", path, json=body).json()
