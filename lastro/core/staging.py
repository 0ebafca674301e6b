"""Sensitive or large input, kept encrypted in the store so that a flow's parameter is only its id."""

import base64
import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock

from data_contracts.base import dumps, loads
from lastro.core.database import open_store
from lastro.core.errors import UsageError, disk_errors
from lastro.core.schema import staged_inputs
from lastro.core.settings import Settings, load, write_private
from lastro.core.times import now

PREFIX = "staged:"
_ABANDONED_AFTER = timedelta(days=7)


def stage(document: object) -> str:
    """Stores a JSON document until the run that takes it ends, and returns the id to pass to the flow."""
    settings = load(Settings)
    name = PREFIX + secrets.token_urlsafe(16)
    content = cipher(settings).encrypt(dumps(document))
    with open_store(settings) as store, store.writing() as connection:
        connection.execute(
            staged_inputs.delete().where(staged_inputs.c.created_at < now() - _ABANDONED_AFTER)
        )
        connection.execute(staged_inputs.insert().values(id=name, created_at=now(), content=content))
    return name


@contextmanager
def staged(settings: Settings, name: str) -> Iterator[Any]:
    """The document behind an id. It is deleted when the block ends, unless the process dies first."""
    with open_store(settings) as store, store.reading() as connection:
        content = connection.scalar(sa.select(staged_inputs.c.content).filter_by(id=name))
    if content is None:
        raise UsageError(f"{name} is not in the store: a staged input serves one run")
    try:
        document = loads(cipher(settings).decrypt(content))
    except InvalidToken:
        raise UsageError(
            f"{name} was staged with another key: set one LASTRO_SECRET_KEY everywhere"
        ) from None
    try:
        yield document
    finally:
        with open_store(settings) as store, store.writing() as connection:
            connection.execute(staged_inputs.delete().filter_by(id=name))


@contextmanager
def given_or_staged(settings: Settings, value: object) -> Iterator[Any]:
    """A flow's parameter as it is or, if it is the id of a staged document, that document."""
    if isinstance(value, str) and re.fullmatch(rf"{PREFIX}[\w-]{{22}}", value):
        with staged(settings, value) as document:
            yield document
    else:
        yield value


def cipher(settings: Settings) -> Fernet:
    if settings.secret_key:
        key = settings.secret_key.get_secret_value().encode()
    else:
        path = settings.folder() / "secret.key"
        with disk_errors(f"at {path}"), FileLock(f"{path}.lock"):
            if not path.exists():
                write_private(path, secrets.token_hex(32).encode())
            key = path.read_bytes().strip()
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(key).digest()))
