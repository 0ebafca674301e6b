"""Prefect's task cache, served from our own store, which also knows stale and invalidated entries."""

from typing import Any

from prefect.context import TaskRunContext
from prefect.filesystems import WritableFileSystem
from prefect.results import ResultRecord, ResultRecordMetadata  # type: ignore[attr-defined]

from lastro.research.collector import Errand
from lastro.research.store import cache


class StoreBackedCache(WritableFileSystem):
    """Shows Prefect each entry as a task result with its expiry. It has no fields, and is never saved."""

    _block_type_name = "Lastro Research Cache"

    def _resolve_path(self, path: str) -> None:
        """Tells Prefect that a key is not a path under some folder."""

    def read_path(self, path: str, **_: Any) -> bytes:  # type: ignore[override]
        """Prefect reads twice, to judge the expiry and then for the result, and gets the same entry."""
        context = TaskRunContext.get()
        assert context, "only the collect task has this storage"
        errand: Errand = context.parameters["errand"]
        errand.stored = errand.stored or errand.store.read(lambda connection: cache.find(connection, path))
        if not (entry := errand.stored):
            raise ValueError(f"{path} is not cached")
        metadata = ResultRecordMetadata(storage_key=path, expiration=entry.expires_at)
        return ResultRecord(metadata=metadata, result=entry).serialize()

    def write_path(self, path: str, content: bytes, **_: Any) -> None:  # type: ignore[override]
        """The call has stored its entry already, in the transaction that released those who waited for it."""
