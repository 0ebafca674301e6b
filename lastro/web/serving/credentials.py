"""The API's token and the Prefect server's password: the user's own, or made once and kept private."""

import secrets
from dataclasses import dataclass, field

from filelock import FileLock

from lastro.core.errors import UsageError
from lastro.core.masking import register_secret
from lastro.core.settings import Settings, variable, write_private


@dataclass(frozen=True)
class Credential:
    """`place` is the variable or the file that has it."""

    place: str
    value: str = field(repr=False)


def api_token(settings: Settings) -> Credential:
    return _given_or_kept(settings, "LASTRO_API_TOKEN", "api-token", secrets.token_urlsafe(32))


def prefect_password(settings: Settings) -> Credential:
    fresh = f"lastro:{secrets.token_urlsafe(24)}"
    return _given_or_kept(settings, "PREFECT_SERVER_API_AUTH_STRING", "prefect-password", fresh)


def _given_or_kept(settings: Settings, name: str, file_name: str, fresh: str) -> Credential:
    if given := variable(name):
        return _checked(name, given)
    file = settings.folder() / file_name
    try:
        with FileLock(settings.home / "credentials.lock"):
            if not (file.exists() and file.read_bytes().strip()):
                write_private(file, f"{fresh}\n".encode())
            return _checked(str(file), file.read_text("utf-8", "replace").strip())
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None


def _checked(place: str, value: str) -> Credential:
    if not (value.isascii() and value.isprintable() and value == value.strip()):
        raise UsageError(f"{place}: write one line of ASCII, with no space at either end")
    return Credential(place, register_secret(value))
