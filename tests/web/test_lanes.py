import threading

from lastro.core import afterwards
from lastro.web.lanes import Lane


def test_a_reply_does_not_wait_for_its_chores_but_a_stop_does():
    lane, released, done = Lane("ledger", threads=1, waiting=1), threading.Event(), []

    def work():
        for chore in (released.wait, lambda: 1 / 0, lambda: done.append(True)):
            afterwards.do(chore)
        return "reply"

    assert (lane.submit(work).result(60), lane.wait_until_idle(0), done) == ("reply", False, [])
    released.set()
    assert (lane.wait_until_idle(60), done, lane.submit(lambda: 1).result(60)) == (True, [True], 1)
