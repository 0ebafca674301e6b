"""What every Lastro flow has in common."""

import json
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from filelock import FileLock
from prefect import Flow, get_client
from prefect.settings import get_current_settings
from prefect.task_runners import ThreadPoolTaskRunner

from lastro.core.masking import mask
from lastro.core.times import now

P = ParamSpec("P")
R = TypeVar("R")
_MOST_CONCURRENT_TASKS = 8


class LastroFlow(Flow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        settings = get_current_settings()
        if not settings.api.url:
            # Temporary servers that start together would race to migrate Prefect's database.
            with FileLock(settings.home / "startup.lock"):
                get_client(sync_client=True)
        return super().__call__(*args, **kwargs)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server keeps of a direct call: no document, and no CPF. The flow gets the real values."""
        plain = {
            name: "<document>" if isinstance(value, dict) or hasattr(value, "model_dump") else value
            for name, value in parameters.items()
        }
        masked: dict[str, Any] = json.loads(mask(json.dumps(super().serialize_parameters(plain))))
        return masked

    def with_options(self, **options: Any) -> Flow[P, R]:
        changed = super().with_options(**options)
        changed.__class__ = type(self)
        return changed


def lastro_flow(name: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Parameters are checked by Lastro, whose errors quote no input, and results are not persisted."""
    return lambda fn: LastroFlow(
        fn,
        name=name,
        flow_run_name=lambda: f"{name} {now():%Y-%m-%d %H:%M:%S}Z",
        task_runner=ThreadPoolTaskRunner(max_workers=_MOST_CONCURRENT_TASKS),
        validate_parameters=False,
        persist_result=False,
    )
