import sys
import threading
from functools import partial

import pytest

from lastro.core.threads import import_meanwhile, in_order


def test_results_keep_their_order_though_a_later_item_ends_first():
    second_ended = threading.Event()

    def work(number):
        assert number != 0 or second_ended.wait(10)
        second_ended.set()
        return number * 2

    assert list(in_order(work, range(7))) == [0, 2, 4, 6, 8, 10, 12]


@pytest.mark.parametrize("ahead", [1, 2])
def test_items_are_taken_in_the_callers_thread_and_only_a_few_ahead(ahead):
    takers = []

    def items():
        for number in range(20):
            takers.append(threading.current_thread())
            yield number

    for number in in_order(lambda number: number, items(), ahead):
        assert len(takers) == min(number + ahead + 1, 20)
    assert set(takers) == {threading.current_thread()}


def test_an_error_comes_in_its_items_place_and_leaves_no_thread():
    before, seen = set(threading.enumerate()), []
    with pytest.raises(ZeroDivisionError):
        seen.extend(in_order(lambda number: 6 // number, [3, 2, 1, 0, 1, 2, 3, 6]))
    assert seen == [2, 3, 6]
    assert not [one for one in set(threading.enumerate()) - before if one.name.startswith("lastro")]


def test_an_import_meanwhile_leaves_its_error_to_whoever_needs_the_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "sound_module.py").write_text("import threading\nby = threading.current_thread().name")
    (tmp_path / "broken_module.py").write_text("raise RuntimeError('broken')")
    turn = sys.getswitchinterval()
    for name in ("sound_module", "broken_module"):
        import_meanwhile(partial(__import__, name))
    for thread in threading.enumerate():
        if thread.name == "lastro-import":
            thread.join()
    assert sys.modules.pop("sound_module").by == "lastro-import"
    assert sys.getswitchinterval() == turn
    with pytest.raises(RuntimeError, match="broken"):
        __import__("broken_module")
