"""The store, as a block."""

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from blocks.saved import Defaults, load_defaults
from lastro.core.database import remember_store_block
from lastro.core.settings import Settings, load


class LastroStore(Block):
    """Lastro's database. The block named `default` is used when `LASTRO_DATABASE_URL` is not set."""

    _block_type_name = "Lastro Store"

    database_url: SecretStr = Field(description="sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE")


def settings_with_store(defaults: Defaults | None = None) -> Settings:
    """The settings for a flow, once the store block has had its say."""
    settings = load(Settings)
    if not settings.database_url:
        saved = (load_defaults() if defaults is None else defaults).get(LastroStore.get_block_type_slug(), {})
        remember_store_block(settings, saved.get("database_url"))
    return settings
