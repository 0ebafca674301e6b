"""How `pytest -n` deals the tests out: a file at a time, and the slow folders first."""

from collections import defaultdict

import pytest

_SLOW_FIRST = ("tests/browser/test_", "tests/web/test_serve", "tests/credit/test_", "tests/research/test_")


def use_groups(config):
    if config.getoption("dist", None) == "load":
        config.option.dist, config.option.loadscopereorder = "loadgroup", False
    if hasattr(config, "workerinput"):
        config.option.loadgroup = True


def arrange(items):
    """Tests that need Prefect go to one worker, so that a run starts one server."""
    for item in items:
        if hasattr(item.config, "workerinput"):
            item.add_marker(pytest.mark.xdist_group(_group(item)))
    items.sort(key=_turn)


def spare_cases(items):
    """Of tests marked `alternate_stores`, each case runs on one database, and each database gets half."""
    twins = defaultdict(lambda: defaultdict(list))
    for item in items:
        if item.get_closest_marker("alternate_stores") and "new_store" in item.fixturenames:
            twins[item.function][item.callspec.params["new_store"]].append(item)
    return {
        pair[(test + case.bit_count()) % 2]  # like a chessboard, so that the database follows no parameter
        for test, stores in enumerate(twins.values(), 1)
        if len(stores["sqlite"]) == len(stores["postgresql"])
        for case, pair in enumerate(zip(stores["sqlite"], stores["postgresql"], strict=True))
    }


def _group(item):
    return "prefect" if "prefect" in item.fixturenames else item.nodeid.partition("::")[0]


def _turn(item):
    starts = ("prefect", *_SLOW_FIRST, "")
    return next(turn for turn, start in enumerate(starts) if _group(item).startswith(start))
