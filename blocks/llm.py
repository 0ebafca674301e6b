"""The language model, as a block. The one named `default` is used."""

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from blocks.saved import Defaults
from lastro.core.llm import Model, configured_model


class LanguageModel(Block):
    """Any OpenAI-compatible service. LASTRO_LLM_BASE_URL and the other variables win over it."""

    _block_type_name = "Lastro Language Model"

    base_url: str = Field(description="With its path, such as https://api.groq.com/openai/v1.")
    model: str | None = Field(default=None, description="Plans the goals that the grammar cannot read.")
    api_key: SecretStr | None = Field(default=None, description="Empty for a local server.")
    vision_model: str | None = Field(default=None, description="Is shown screenshots, and may doubt a step.")


def model_with_block(defaults: Defaults, *, vision: bool = False) -> Model | None:
    return configured_model(defaults.get(LanguageModel.get_block_type_slug()), vision=vision)
