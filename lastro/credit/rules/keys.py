"""The label of an event, and the idempotency key of each of its postings."""

import binascii
import hashlib
from collections.abc import Callable, Collection
from itertools import pairwise
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

REPEAT_MARK = "~"
_UUID_GROUPS = 0, 8, 12, 16, 20, 32


def texts(column: "pd.Series[str] | pd.Series[int]") -> pa.Array:
    cells = pa.array(column)
    return (cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells).cast(pa.string())


def decimals(cents: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    """Cents as exact decimals with two places."""
    whole = pa.array(cents, pa.int64(), mask=None if present is None else ~present)
    return whole.cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 2))


def labels(versions: pd.DataFrame) -> "pd.Series[str]":
    """`id_evento_composto`: client, type, date, amount and source. Separate events can share one."""
    seconds = pa.array(versions["date"].to_numpy() // 1_000_000).cast(pa.timestamp("s")).cast(pa.string())
    date = pc.binary_join_element_wise(pc.binary_replace_slice(seconds, 10, 11, "T"), "Z", "")
    amount = decimals(versions["amount"].to_numpy()).cast(pa.string())
    parts = texts(versions["client"]), texts(versions["type"]), date, amount, texts(versions["source"])
    return pd.Series(pc.binary_join_element_wise(*parts, "_"), index=versions.index, dtype="str")


def uuid_keys(versions: pd.DataFrame, secret: bytes) -> "pd.Series[str]":
    """A keyed hash of the event's identity and its version number, shaped as a version 4 UUID."""
    parts = (texts(versions[name]) for name in ("key", "occurrence", "version"))
    keyed, digests = hashlib.blake2s(key=secret, digest_size=16), bytearray()
    for identity in np.asarray(pc.binary_join_element_wise(*parts, "\x1d").cast(pa.binary())):
        digest = keyed.copy()
        digest.update(identity)
        digests += digest.digest()
    octets = np.frombuffer(digests, dtype=np.uint8).reshape(-1, 16)
    octets[:, 6], octets[:, 8] = octets[:, 6] & 0x0F | 0x40, octets[:, 8] & 0x3F | 0x80
    digits = np.frombuffer(binascii.hexlify(digests), dtype=np.uint8).reshape(-1, 32)
    text = np.full((len(octets), 36), ord("-"), dtype=np.uint8)
    for dashes, (first, beyond) in enumerate(pairwise(_UUID_GROUPS)):
        text[:, first + dashes : beyond + dashes] = digits[:, first:beyond]
    uuids = pa.Array.from_buffers(pa.binary(36), len(text), [None, pa.py_buffer(text)])
    return pd.Series(uuids.cast(pa.large_string()), index=versions.index, dtype="str")


class CompositeKeys:
    """The label itself as the key, with `~2`, `~3` and so on each time that it comes again."""

    def __init__(self, already_used: Callable[[Collection[str]], dict[str, int]]) -> None:
        self._already_used = already_used
        self._uses: dict[str, dict[str, int]] = {}

    def take(self, versions: pd.DataFrame) -> list[str]:
        clients = versions["client"].tolist()
        bases = [quote(label, safe=":").replace(REPEAT_MARK, "%7E") for label in versions["label"].tolist()]
        stored = self._already_used(set(bases))
        self._uses = {client: self._uses.get(client, {}) for client in clients}  # a client may span batches
        keys = []
        for client, base in zip(clients, bases, strict=True):
            uses = self._uses[client][base] = self._uses[client].get(base, stored.get(base, 0)) + 1
            keys.append(base if uses == 1 else f"{base}{REPEAT_MARK}{uses}")
        return keys
