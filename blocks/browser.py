"""The settings of browser sessions, and the secrets that they may type."""

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from blocks.saved import load_if_saved
from lastro.browser.steps import Secret


class Browser(Block):
    """How browser sessions run, if it is named `default`. LASTRO_BROWSER_* variables win over it."""

    _block_type_name = "Lastro Browser"

    path: str | None = Field(default=None, description="The Chromium or Chrome to start.")
    allow: str = Field(
        default="", description="The only hosts that a command may reach, unless it names its own."
    )
    sites: dict[str, str] = Field(default={}, description="Addresses by the names that instructions use.")
    idle_seconds: float | None = Field(
        default=None, gt=0, description="How long an unused session stays open."
    )
    evidence_days: int | None = Field(default=None, ge=1, description="How long screenshots are kept.")


class BrowserSecret(Block):
    """What {{secret:NAME}} types. The block's name is NAME in lower case, with hyphens for underscores."""

    _block_type_name = "Lastro Browser Secret"

    secret: SecretStr = Field(description="The password or code.")
    host: str | None = Field(
        default=None, description="The only HOST or HOST:PORT on whose pages it may be typed."
    )


def saved_secret(name: str) -> Secret | None:
    block = load_if_saved(BrowserSecret, name.lower().replace("_", "-")) if name.isascii() else None
    return Secret(block.secret.get_secret_value(), block.host) if block else None
