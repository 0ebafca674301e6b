"""What Lastro and its Chrome extension share: where they meet, and the token that each proves it holds."""

import base64
import hashlib
import hmac
import json
import secrets
from pathlib import Path
from typing import Literal

from lastro.core.errors import UsageError
from lastro.core.settings import write_private

EXTENSION_FOLDER = Path(__file__).with_name("extension")
_TOKEN_FILE = "extension-token"


def new_token() -> str:
    return secrets.token_hex(24)


def stored_token(home: Path) -> str | None:
    """None until the user has set the extension up."""
    try:
        return (home / _TOKEN_FILE).read_text("utf-8", "replace").strip() or None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UsageError(f"cannot read {home / _TOKEN_FILE}: {error.strerror}") from None


def pairing_token(home: Path) -> str:
    """Made at first use, and readable by the user alone."""
    if token := stored_token(home):
        return token
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(home / _TOKEN_FILE, (token := new_token()).encode())
    except OSError as error:
        raise UsageError(f"LASTRO_HOME: cannot write in {home}: {error.strerror}") from None
    return token


def ports() -> list[int]:
    """The loopback ports on which the extension looks for sessions."""
    return list(json.loads((EXTENSION_FOLDER / "settings.json").read_bytes())["ports"])


def extension_origin() -> str:
    """Chrome derives an extension's id from the public key in its manifest."""
    key = base64.b64decode(json.loads((EXTENSION_FOLDER / "manifest.json").read_bytes())["key"])
    digits = hashlib.sha256(key).hexdigest()[:32]
    return "chrome-extension://" + "".join(chr(ord("a") + int(digit, 16)) for digit in digits)


def proof(token: str, side: Literal["host", "extension"], port: int, nonces: tuple[str, str]) -> str:
    """The nonces are the extension's and the host's. The port keeps a go-between from passing a proof on."""
    return hmac.new(token.encode(), " ".join((side, str(port), *nonces)).encode(), "sha256").hexdigest()
