"""What the scheduled runs work on, as blocks named `default`."""

from collections.abc import Sequence
from pathlib import Path

from prefect.blocks.core import Block
from pydantic import Field

from blocks.saved import Defaults, load_if_saved
from lastro.core.settings import Settings, load


class CreditSchedule(Block):
    """The sources file of the hourly credit update. The block named `default` is used."""

    _block_type_name = "Lastro Credit Schedule"

    sources_file: str = Field(
        default="", description="Its full path. If empty, fontes.json in LASTRO_HOME, when there is one."
    )


class Watchlist(Block):
    """What is researched every hour of the trading day. The block named `default` is used."""

    _block_type_name = "Lastro Watchlist"

    tickers: list[str] = Field(default=[], description="Assets to quote, such as PETR4, BTC or USD/BRL.")
    questions: list[str] = Field(default=[], description="Market questions, in Portuguese.")


def saved_sources(defaults: Defaults) -> str | None:
    named = defaults.get(CreditSchedule.get_block_type_slug(), {}).get("sources_file") or ""
    in_the_home = load(Settings).home / "fontes.json"
    return named.strip() or (str(in_the_home) if in_the_home.is_file() else None)


def watched_questions(defaults: Defaults) -> list[str]:
    saved = defaults.get(Watchlist.get_block_type_slug(), {})
    tickers, questions = (_filled(saved.get(field) or []) for field in ("tickers", "questions"))
    return [f"cotação de {ticker}" for ticker in tickers] + questions


def _filled(texts: Sequence[str | None]) -> list[str]:
    return list(dict.fromkeys(text.strip() for text in texts if text and text.strip()))


def save_sources(path: Path) -> None:
    CreditSchedule(sources_file=str(path)).save("default", overwrite=True, _sync=True)  # type: ignore[call-arg]


def watch(tickers: Sequence[str]) -> None:
    """Adds to those that are there."""
    watchlist = load_if_saved(Watchlist, "default") or Watchlist()
    watchlist.tickers = _filled([*watchlist.tickers, *tickers])
    watchlist.save("default", overwrite=True, _sync=True)  # type: ignore[call-arg]
