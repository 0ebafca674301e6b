"""What is sent when, and what each reply does to an update. No store takes part."""

import json
import math
import threading
import time
from datetime import timedelta

import pytest

from data_contracts.credit_sources import Destino
from lastro.core.http import HttpClient
from lastro.core.retry import RetryPolicy
from lastro.core.times import now
from lastro.credit.delivery.sender import Lane, Sender
from lastro.credit.store.queue import DELIVERED, EXPIRED, QUEUED, REFUSED, Update
from tests.support.servers import DROP, CreditSystem, Response, in_turn, serving

singly_and_in_batches = pytest.mark.parametrize("lote", [None, 10])


def updates(keys):
    """`"a1 a2 b1"` is two updates of client a and one of client b."""

    def update(key):
        body = {"idempotency_key": key, "identificador_cliente": key[:-1], "campos_atualizados": {"saldo": 1}}
        return Update(0, key, json.dumps(body), key[:-1], QUEUED, 0, None, None, None, None)

    return [update(key) for key in keys.split()]


def send(server, queue, timeout=30, attempts=3, **destination):
    """Returns why sending stopped, if it did."""
    lanes = {}
    for update in queue:
        lanes.setdefault(update.client, []).append(update)
    with HttpClient(server.url, timeout=timeout) as client:
        settings = Destino(tipo="api", url=server.url, **destination)
        sender = Sender(client, settings, RetryPolicy(attempts=attempts, first_wait=0))
        with sender:
            sender.allow_until(math.inf)
            sender.add(Lane(*lane) for lane in lanes.items())
            assert sender.has_less_than(1, wait=60)
    return sender.stopped


def states(queue):
    return [update.state for update in queue]


def sent(server):
    bodies = (request.json() for request in server.requests)
    return [" ".join(p["idempotency_key"] for p in b.get("lista_payloads_atualizacao", [b])) for b in bodies]


def refusing(key, status):
    return CreditSystem(lambda payload: status if payload["idempotency_key"] == key else None)


def items(*listed):
    return {"respostas_api_por_evento": list(listed)}


def remembering(answer):
    """A receiver that gives its first reply again to a request whose key it has seen."""
    replies = {}

    def remembered(request):
        if (key := request.headers["idempotency-key"]) not in replies:
            replies[key] = answer(request)
        return replies[key]

    return remembered


@singly_and_in_batches
def test_each_clients_updates_arrive_in_posting_order_despite_retries(serve, lote):
    failed = set()
    system = CreditSystem(
        lambda p: None if (key := p["idempotency_key"]) in failed else failed.add(key) or 503
    )
    queue = updates(" ".join(client + number for number in "1234" for client in "abcdefghijkl"))
    send(serve(system), queue, lote=lote)
    assert sorted(system.payloads, key=lambda key: key[0]) == sorted(update.key for update in queue)


def test_clients_go_concurrently(serve):
    together = threading.Barrier(3, timeout=20)
    queue = updates("a1 b1 c1")
    send(serve(lambda request: {"id": together.wait()}), queue, attempts=1, concorrencia=3)
    assert states(queue) == [DELIVERED] * 3


def test_a_batch_holds_at_most_lote_updates_and_one_per_client(serve):
    server = serve(CreditSystem())
    send(server, updates("a1 a2 a3 b1 c1"), lote=2, concorrencia=1)
    assert sent(server) == ["a1 b1", "a2 c1", "a3"]


@pytest.mark.parametrize(
    ("reply", "record"),
    [
        ({"id_registro_credito_resultante": "r1", "id": 7}, "r1"),
        (Response({"id": 7}, 201), "7"),
        (Response(status=204), None),
        (b"ok", None),
        (b"[" * 10**5, None),
    ],
    ids=["record", "id", "no content", "text", "deep"],
)
def test_any_2xx_delivers_and_may_name_the_record(serve, reply, record):
    send(serve(in_turn(reply)), queue := updates("a1"))
    assert (queue[0].state, queue[0].reply_record) == (DELIVERED, record)


@pytest.mark.parametrize("code", [None, 422, 0, "E42"])
def test_a_2xx_that_reports_a_failure_is_a_refusal(serve, code):
    send(serve(in_turn({"status_execucao": "falha", "codigo_resposta": code})), queue := updates("a1"))
    assert states(queue) == [REFUSED]


@pytest.mark.parametrize(
    ("item", "state"),
    [
        ({"status_execucao": "SUCESSO"}, DELIVERED),
        ({"status_execucao": "sucesso", "codigo_resposta": 0}, DELIVERED),
        ({"codigo_resposta": "201"}, DELIVERED),
        ({"status_execucao": "falha", "codigo_resposta": 200}, REFUSED),
        ({"codigo_resposta": 422}, REFUSED),
        ({"status_execucao": "falha", "codigo_resposta": 429}, QUEUED),
        ({"status_execucao": "processando"}, QUEUED),
    ],
)
def test_in_a_batch_each_items_own_status_decides(serve, item, state):
    reply = items({"idempotency_key": "b1", "codigo_resposta": 200}, {"idempotency_key": "a1", **item})
    send(serve(in_turn(reply)), queue := updates("a1 b1"), lote=2)
    assert states(queue) == [state, DELIVERED]


@singly_and_in_batches
@pytest.mark.parametrize("status", [408, 409, 425, 429, 500, 502, 503, 504])
def test_a_status_that_may_pass_is_retried_with_the_same_bytes(serve, lote, status):
    server = serve(in_turn(Response(status=status), CreditSystem()))
    send(server, queue := updates("a1"), lote=lote)
    assert states(queue) == [DELIVERED]
    assert server.requests[0].body == server.requests[1].body


@singly_and_in_batches
@pytest.mark.parametrize("silence", [DROP, lambda request: time.sleep(1)], ids=["drop", "timeout"])
def test_a_request_with_no_reply_is_repeated_under_the_same_key(serve, lote, silence):
    server = serve(in_turn(silence, CreditSystem()))
    send(server, queue := updates("a1"), lote=lote, timeout=0.4)
    assert states(queue) == [DELIVERED]
    assert len({(request.headers["idempotency-key"], request.body) for request in server.requests}) == 1


def test_only_the_key_that_a_reply_omits_is_sent_again(serve):
    server = serve(in_turn(items({"idempotency_key": "a1", "codigo_resposta": 200}), CreditSystem()))
    send(server, updates("a1 b1"), lote=2)
    assert sent(server) == ["a1 b1", "b1"]


@pytest.mark.parametrize(
    "first", [items(), items(None, 7), b"<html>", items({"idempotency_key": "a1", "codigo_resposta": 503})]
)
@pytest.mark.parametrize("runs", [[2], [1, 1]], ids=["in the run", "in a later run"])
def test_an_answered_batch_is_repeated_under_a_new_key_so_that_the_answer_is_not_replayed(serve, first, runs):
    server, queue = serve(remembering(in_turn(first, CreditSystem()))), updates("a1")
    for attempts in runs:
        send(server, queue, lote=2, attempts=attempts)
    assert states(queue) == [DELIVERED]


@singly_and_in_batches
@pytest.mark.parametrize(("status", "state", "attempts"), [(503, QUEUED, 3), (422, REFUSED, 1)])
def test_a_failed_update_holds_up_its_client_alone(serve, lote, status, state, attempts):
    assert send(serve(refusing("a1", status)), queue := updates("a1 a2 b1 b2"), lote=lote) is None
    assert states(queue) == [state, QUEUED, DELIVERED, DELIVERED]
    assert [update.attempts for update in queue] == [attempts, 0, 1, 1]


def test_a_batch_that_is_refused_whole_is_halved_until_the_cause_stands_alone(serve):
    system = CreditSystem()
    server = serve(lambda request: Response(status=400) if b'"c1"' in request.body else system(request))
    send(server, queue := updates("a1 b1 c1 d1"), lote=4)
    assert states(queue) == [DELIVERED, DELIVERED, REFUSED, DELIVERED]


@pytest.mark.parametrize("lote", [None, 1])
@pytest.mark.parametrize("status", [401, 403])
def test_refused_credentials_stop_delivery_and_keep_everything(serve, lote, status):
    server, queue = serve(refusing("a1", status)), updates("a1 b1")
    assert f"HTTP {status}" in send(server, queue, lote=lote, concorrencia=1)
    assert (sent(server), states(queue)) == (["a1"], [QUEUED, QUEUED])


def test_a_redirect_stops_delivery_and_is_not_followed(serve):
    other = serve(CreditSystem())
    server = serve(in_turn(Response(status=307, headers={"Location": other.url})))
    assert "HTTP 307" in send(server, queue := updates("a1"))
    assert (other.requests, states(queue)) == ([], [QUEUED])


@pytest.mark.parametrize("attempts", [1, 2])
def test_retry_after_holds_back_the_next_request_for_any_client(serve, attempts):
    moments, answer = [], in_turn(Response(status=429, headers={"Retry-After": 0.1}), {})
    server = serve(lambda request: moments.append(time.monotonic()) or answer(request))
    send(server, updates("a1 b1"), attempts=attempts, concorrencia=1)
    assert moments[1] - moments[0] >= 0.1


def test_a_retry_after_of_more_than_a_minute_stops_delivery(serve):
    server = serve(in_turn(Response(status=429, headers={"Retry-After": 3600})))
    assert "3600 s" in send(server, updates("a1 b1"), concorrencia=1)
    assert sent(server) == ["a1"]


def test_a_receiver_that_is_down_is_not_tried_for_every_client():
    with serving(CreditSystem()) as closed:
        queue = updates(" ".join(f"{client}-1" for client in range(40)))
    assert "fora do ar" in send(closed, queue, concorrencia=1)
    assert sum(bool(update.attempts) for update in queue) == 16
    assert {(update.state, update.unknown_since) for update in queue} == {(QUEUED, None)}


@singly_and_in_batches
@pytest.mark.parametrize(
    ("failure", "state"),
    [
        (DROP, EXPIRED),
        (Response(status=409), EXPIRED),
        (Response(status=500), EXPIRED),
        (Response(status=429), DELIVERED),
    ],
)
def test_only_a_send_that_may_have_been_applied_expires(serve, lote, failure, state):
    send(serve(in_turn(failure, CreditSystem())), queue := updates("a1"), lote=lote, validade_chave="PT0S")
    assert states(queue) == [state]


def test_the_receivers_memory_counts_from_the_first_unknown_send(serve):
    (update,) = updates("a1")
    update.unknown_since = first = now() - timedelta(hours=23)
    send(serve(in_turn(DROP, Response(status=429))), [update])
    assert (update.attempts, update.unknown_since) == (3, first)
