"""Bugs to plant in a run's process, to show that the checks can fail. None shows without a fault."""

import json
import re
import uuid
from collections import Counter
from dataclasses import replace

import httpx
import sqlalchemy as sa

from lastro.core import database
from lastro.core.errors import UnavailableError
from lastro.core.http import HttpClient, Reply
from lastro.core.settings import Settings, load
from lastro.core.times import now
from lastro.credit.stages import send
from lastro.credit.store.tables import sources, updates

_KEY = re.compile(rb'"idempotency_key":\s*"([^"]+)"')


def checkpoint_apart(patch):
    """The checkpoints are committed first, in a transaction of their own."""
    original = send.send

    def sending(run, payloads):
        if run.request.kind == "update":
            read = sources.c.id.in_([source.id for source in run.sources if not source.failures])
            with run.store.writing() as connection:
                connection.execute(sources.update().where(read).values(checkpoint=run.request.until))
        return original(run, payloads)

    patch.setattr(send, "send", sending)


def new_key_on_retry(patch):
    """An update that is tried again gets a new key."""
    tried = set()

    def post(request, content, headers):
        keys = _KEY.findall(content)
        new = {key: str(uuid.uuid4()).encode() for key in keys if key in tried}
        tried.update(keys)
        if new:
            headers = headers | {"Idempotency-Key": str(uuid.uuid4())}
        reply = request(_KEY.sub(lambda found: _renamed(found, new), content), headers)
        old = {value: key for key, value in new.items()}
        return replace(reply, body=_KEY.sub(lambda found: _renamed(found, old), reply.body))

    _around_posts(patch, post)


def _renamed(found, names):
    return found[0].replace(found[1], names.get(found[1], found[1]))


def acknowledged_first(patch):
    """An update is stored as delivered just before it is sent."""

    def post(request, content, headers):
        sent = updates.c.key.in_([key.decode() for key in _KEY.findall(content)])
        with database.writing(load(Settings)) as connection:
            connection.execute(sa.update(updates).where(sent).values(state="delivered", closed_at=now()))
        return request(content, headers)

    _around_posts(patch, post)


def body_rebuilt(patch):
    """Each attempt has its number in the body."""
    attempts = Counter()

    def post(request, content, headers):
        attempts.update(_KEY.findall(content))
        return request(
            _KEY.sub(lambda key: b'"tentativa":%d,%b' % (attempts[key[1]], key[0]), content), headers
        )

    _around_posts(patch, post)


def retried_last(patch):
    """A request that gets a 429 counts as delivered, and is repeated after all the others."""
    put_off, original = [], send.send

    def post(request, content, headers):
        if (reply := request(content, headers)).status != 429:
            return reply
        put_off.append((request, content, headers))
        items = [{"idempotency_key": key.decode(), "codigo_resposta": 200} for key in _KEY.findall(content)]
        return Reply(200, httpx.Headers(), json.dumps({"respostas_api_por_evento": items}).encode())

    def sending(run, payloads):
        replies = original(run, payloads)
        for request, content, headers in put_off:
            httpx.post(request.url, content=content, headers=headers | {"Authorization": "Bearer run-0"})
        return replies

    _around_posts(patch, post)
    patch.setattr(send, "send", sending)


def failed_page_ends_the_read(patch):
    """A page that cannot be fetched passes for the last one."""
    original = HttpClient.request

    def request(client, method, url, **options):
        if method != "GET":
            return original(client, method, url, **options)
        try:
            return original(client, method, url, **options).raise_for_status()
        except UnavailableError:
            return Reply(204, httpx.Headers(), b"")

    patch.setattr(HttpClient, "request", request)


def _around_posts(patch, post):
    original = HttpClient.request

    def request(client, method, url, **options):
        def go_on(content, headers):
            return original(client, method, url, **options | {"content": content, "headers": headers})

        if method != "POST":
            return original(client, method, url, **options)
        go_on.url = url
        return post(go_on, options["content"], options["headers"])

    patch.setattr(HttpClient, "request", request)


BUGS = {
    bug.__name__.replace("_", "-"): bug
    for bug in (
        checkpoint_apart,
        new_key_on_retry,
        acknowledged_first,
        body_rebuilt,
        retried_last,
        failed_page_ends_the_read,
    )
}
