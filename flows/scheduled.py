"""The flows that schedules start. They take no parameters: what they work on is saved in blocks."""

from prefect import get_run_logger

from blocks.saved import load_defaults
from blocks.schedules import saved_sources, watched_questions
from data_contracts.credit import ResultadoExecucao
from data_contracts.research import RespostaPesquisa
from flows.base import lastro_flow


@lastro_flow("credit-schedule")
def update_saved_sources() -> ResultadoExecucao | None:
    """Runs the credit update on the saved sources file, if there is one."""
    if not (sources := saved_sources(load_defaults())):
        get_run_logger().info("No sources file is saved: name one in the Lastro Credit Schedule block.")
        return None
    from flows.credit import update_credit  # each run is a new process, which imports only its own part

    return update_credit(sources)


@lastro_flow("market-watchlist")
def research_watchlist() -> list[RespostaPesquisa]:
    """Answers the saved watchlist, which also leaves its answers in the cache."""
    if not (questions := watched_questions(load_defaults())):
        get_run_logger().info("The watchlist is empty: fill the Lastro Watchlist block.")
        return []
    from flows.research import research_batch

    return research_batch([*questions])
