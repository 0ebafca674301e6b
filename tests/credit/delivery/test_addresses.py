"""A destination's URL changes while its updates are queued, and other processes are at work."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest

from lastro.core import progress
from lastro.core.errors import UsageError
from lastro.core.settings import Settings, load
from lastro.credit import request
from lastro.credit.delivery import backlog
from lastro.credit.discard import discard
from lastro.credit.sources_file import load_sources
from tests.support.office import ANA, BIA, inline_source, row, run_stages
from tests.support.servers import CreditSystem, Response
from tests.support.workers import WatchedSystem, deliver

pytestmark = pytest.mark.alternate_stores
PATIENCE = 60
BLOCK = {"tipo": "api", "bloco": "credito"}
TOKEN = {"autenticacao": {"tipo": "bearer", "variavel": "CREDITO"}}  # while it is unset, nothing is sent


def down(request):
    return Response(status=503)


def block_with(url):
    def apply_blocks(sources):
        for source in sources:
            if source.given_destination.bloco:
                source.destination = source.given_destination.model_copy(update={"url": url})
        return {}

    return apply_blocks


def asked(office, source, url, destino=BLOCK):
    """A run that has looked its block up."""
    update = request.update(load_sources(office.sources(source, destino=destino)), None, False, None)
    block_with(url)(update.sources)
    return update


def test_a_run_that_began_before_a_block_was_edited_leaves_other_sources_updates_alone(office, serve):
    old, new = CreditSystem(), serve(down).url
    early = asked(office, inline_source([row("1")], "a"), serve(old).url)
    run_stages(asked(office, inline_source([row("7", cpf=BIA)], "b"), new))
    run_stages(early)
    assert old.balances == {ANA: 1}
    assert [item.id_fonte for item in office.pending()] == ["b"]


@pytest.mark.parametrize("overtaken", [False, True])
def test_deliver_follows_an_edited_block_unless_a_run_has_seen_a_later_edit(office, serve, overtaken):
    system, source = CreditSystem(), inline_source([row("1")])
    run_stages(asked(office, source, serve(down).url))

    def apply_blocks(sources):
        block_with(serve(system).url)(sources)
        if overtaken:
            run_stages(asked(office, source, serve(down).url))
        return {}

    backlog.deliver("a delivery", load(Settings), apply_blocks)
    assert (system.balances, len(office.pending())) == (({}, 1) if overtaken else ({ANA: 1}, 0))


def test_a_backlog_goes_first_whether_a_block_or_a_file_names_the_new_url(office, serve, monkeypatch):
    system = CreditSystem()
    new = serve(system).url
    office.run(inline_source([row("1")], "s"), destino={"tipo": "api", "url": serve(down).url})
    run_stages(asked(office, inline_source([row("1"), row("2")], "s"), new, BLOCK | TOKEN))
    monkeypatch.setenv("CREDITO", "a token")
    office.run(inline_source([row("5", cpf=BIA)], "t"), destino={"tipo": "api", "url": new})
    assert system.changes(ANA) == [1, 2]


def until_it_waits(pool, function, *arguments, **options):
    waits = threading.Event()
    with progress.watching(lambda step, done, total: step.startswith("Waiting") and waits.set()):
        started = pool.submit(copy_context().run, function, *arguments, **options)
    assert waits.wait(PATIENCE)
    return started


def test_an_update_is_discarded_or_moved_and_sent_but_never_both(office, serve, monkeypatch):
    busy, freed, source = threading.Event(), threading.Event(), inline_source([row("1")], "s")

    def slow_and_down(request):
        if BIA.encode() in request.body:
            busy.set()
            freed.wait(PATIENCE)
        return down(request)

    dropped = threading.Event()
    system = WatchedSystem(lambda payload: dropped.wait(1.5))
    old, new = ({"tipo": "api", "url": serve(receiver).url} for receiver in (slow_and_down, system))
    office.run(source, destino=old)
    (item,) = office.pending()
    with ThreadPoolExecutor() as pool:
        pool.submit(office.run, inline_source([row("2", cpf=BIA)], "t"), destino=old)
        assert busy.wait(PATIENCE)
        office.run(source, destino=new | TOKEN)
        monkeypatch.setenv("CREDITO", "a token")
        until_it_waits(pool, deliver)
        discarding = until_it_waits(pool, discard, [item.id], reason="never send")
        freed.set()
        refusal = discarding.exception(PATIENCE)
        dropped.set()
    assert (type(refusal), system.balances) in ((UsageError, {ANA: 1}), (type(None), {}))
