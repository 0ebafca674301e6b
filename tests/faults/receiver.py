"""A credit system that applies each key once, notes all that it is sent, and misbehaves on demand."""

import json
import threading
from collections import Counter, defaultdict
from decimal import Decimal

from tests.faults.plan import RECEIVER
from tests.faults.processes import PATIENCE
from tests.support.servers import DROP, Response

_BATCH = "lista_payloads_atualizacao"


class Receiver:
    def __init__(self):
        self.changed = threading.Condition()
        self.applied = {}  # updates by key, in the order applied
        self.bodies = defaultdict(set)  # of each update's key and of each request's
        self.first_seen = {}  # for each key, how many updates had been applied when it first came
        self.refused = {}  # keys, and the fault that refuses them until someone mends the cause
        self._replies = {}
        self.arrivals = Counter()

    def updates(self):
        with self.changed:
            return list(self.applied.values())

    def answer(self, request, run):
        name, body = request.headers["idempotency-key"], json.loads(request.body, parse_float=Decimal)
        updates = body.get(_BATCH, [body])
        with self.changed:
            self.bodies["request", name].add(request.body)
            for update in updates:
                self.bodies["update", update["idempotency_key"]].add(repr(update))
                self.first_seen.setdefault(update["idempotency_key"], len(self.applied))
                self.arrivals[update["idempotency_key"]] += 1
            self.changed.notify_all()
            run.requests += 1
            number, fault = run.requests, self._fault_for(run, updates)
        run.reach("before-request", number)
        if run.process.killed:
            return DROP
        with self.changed:
            reply = self._misbehave(fault, run, name, body) if fault else self._apply(name, body)
            run.answered = True
        run.reach("after-request", number)
        return reply

    def _fault_for(self, run, updates):
        """It strikes once or, if it lasts, from then on: every request, or those of one client."""
        fault = run.fault_among(RECEIVER)
        if not fault or run.requests <= int(fault.depth * 3):
            return None
        clients = [update["identificador_cliente"] for update in updates]
        if fault not in run.fired:
            run.fired.add(fault)
            run.victim = clients[-1]
            if fault.kind == "4xx":
                self.refused[updates[-1]["idempotency_key"]] = fault
            return fault
        everyone = fault.kind != "delay" and fault.variant >= 30
        return fault if fault.lasting and (everyone or run.victim in clients) else None

    def _misbehave(self, fault, run, name, body):
        match fault.kind:
            case "drop-before":
                return DROP
            case "drop-after":
                self._apply(name, body)
                return DROP
            case "delay":  # it outlasts the sender's patience, and is applied before or after that
                if fault.choice(True, False):
                    self._apply(name, body)
                key = body.get(_BATCH, [body])[0]["idempotency_key"]
                arrivals = self.arrivals[key]
                self.changed.wait_for(lambda: self.arrivals[key] > arrivals or run.process.ending, PATIENCE)
                return self._apply(name, body)
            case "429":
                return Response({"erro": "devagar"}, 429, {"Retry-After": fault.choice(0, 0, 0, 3600)})
            case "5xx":
                form = fault.choice("before", "after", "item")
                if form == "item" and _BATCH in body:
                    return self._apply(name, body, failing=run.victim)
                if form == "after":
                    self._apply(name, body)
                return Response({"erro": "falha interna"}, fault.choice(500, 502, 503, 504))
        return self._apply(name, body)

    def _apply(self, name, body, failing=None):
        """A request that was answered with a 2xx gets that very reply again."""
        if name in self._replies:
            return self._replies[name]
        updates = body.get(_BATCH, [body])
        refusals = [self.refused[key] for u in updates if (key := u["idempotency_key"]) in self.refused]
        if refusals and (_BATCH not in body or refusals[0].choice(True, False)):
            return Response({"erro": "conta encerrada"}, refusals[0].choice(400, 404, 422))
        items = []
        for update in updates:
            key = update["idempotency_key"]
            code = 422 if key in self.refused else 503 if update["identificador_cliente"] == failing else 200
            if code == 200:
                self.applied.setdefault(key, update)
            items.append({"idempotency_key": key, "codigo_resposta": code})
        self._replies[name] = {"respostas_api_por_evento": items} if _BATCH in body else {}
        return self._replies[name]
