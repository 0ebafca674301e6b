"""Flow runs that a stop cut off, or that came due while nothing was running."""

from collections.abc import Collection

from lastro.core.times import now
from lastro.web.serving.prefect_api import PrefectApi

_CRASHED = {"state": {"type": "CRASHED", "message": "lastro serve stopped during this run."}, "force": True}


def _in_state(*types: str) -> dict[str, object]:
    return {"state": {"type": {"any_": types}}}


def crash_cut_off(api: PrefectApi, version: str, deployments: Collection[str]) -> None:
    """Runs of other processes on the same server are left alone: ours carry `version` once they start."""
    started = _in_state("PENDING", "RUNNING", "CANCELLING") | {"flow_version": {"any_": [version]}}
    starting = _in_state("PENDING") | {"deployment_id": {"any_": list(deployments)}}
    runs = {run["id"] for chosen in (started, starting) for run in api.find("flow_runs", flow_runs=chosen)}
    if not runs:
        return
    for run in runs:
        api.call("POST", f"/flow_runs/{run}/set_state", _CRASHED)
    unfinished = _in_state("PENDING", "RUNNING") | {"flow_run_id": {"any_": list(runs)}}
    for task in api.find("task_runs", task_runs=unfinished):
        api.call("POST", f"/task_runs/{task['id']}/set_state", _CRASHED)


def drop_missed(api: PrefectApi, deployments: Collection[str]) -> None:
    """Of each schedule's overdue runs, only the latest stays. Runs that someone asked for all stay."""
    overdue = _in_state("SCHEDULED") | {
        "deployment_id": {"any_": list(deployments)},
        "expected_start_time": {"before_": now().isoformat()},
    }
    kept = set()
    for run in api.find("flow_runs", flow_runs=overdue, sort="EXPECTED_START_TIME_DESC"):
        if run["auto_scheduled"]:
            schedule = run["deployment_id"], (run["created_by"] or {}).get("id")
            if schedule in kept:
                api.call("DELETE", f"/flow_runs/{run['id']}")
            kept.add(schedule)
