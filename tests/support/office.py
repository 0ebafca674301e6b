"""A back office for one test: its folder, its store, and short ways to write rows and run them."""

import csv
import json
import uuid
from decimal import Decimal
from pathlib import Path

from lastro.core.settings import Settings, load
from lastro.credit import reports, request
from lastro.credit.handoffs import Collected
from lastro.credit.run import open_run
from lastro.credit.sources_file import load_sources
from lastro.credit.stages import classify, collect, normalise, payloads, plan, reconcile, send

ANA, BIA, CAIO = "52998224725", "12345678909", "01234567890"


def row(valor="100.00", *, cpf=ANA, data="2025-12-01", tipo="compra", **more):
    return {"cpf": cpf, "data": data, "tipo": tipo, "valor": valor, **more}


def file_source(pattern="*.csv", name="arquivos", **more):
    return {"id_fonte": name, "tipo_fonte": "arquivo", "endpoint_ou_url": pattern, **more}


def api_source(server, name="api", **more):
    return {"id_fonte": name, "tipo_fonte": "api", "endpoint_ou_url": f"{server.url}/eventos", **more}


def inline_source(rows, name="inline", **more):
    return {"id_fonte": name, "tipo_fonte": "inline", "registros": rows, **more}


def parts(result):
    """The rows in each part of the reconciliation that has any, over all sources."""
    counts = {}
    for currencies in result.conciliacao.values():
        for reconciliation in currencies.values():
            for part, total in reconciliation:
                if total.linhas and part != "lidos":
                    counts[part] = counts.get(part, 0) + total.linhas
    return counts


def run_stages(asked):
    """The seven stages without Prefect, for the many tests that are about what they do."""
    with open_run(str(uuid.uuid4()), asked, load(Settings), {}) as run:
        plan.plan(run)
        for source in run.sources:
            collect.collect(run, source)
        normalised = normalise.normalise(run, Collected(run.sources, run.name))
        send.send(run, payloads.build_payloads(run, classify.classify(run, normalised)))
        return reconcile.reconcile(run)


class Office:
    def __init__(self, folder):
        self.folder = Path(folder)

    def write(self, name, *rows):
        names = list(dict.fromkeys(key for each in (row(), *rows) for key in each))
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, names)
            writer.writeheader()
            writer.writerows(rows)
        return self.folder / name

    def sources(self, *sources, destino=None):
        path = self.folder / "fontes.json"
        path.write_text(json.dumps({"fontes": list(sources) or [file_source()], "destino": destino}))
        return path

    def run(self, *sources, until=None, destino=None, dry_run=False):
        file = load_sources(self.sources(*sources, destino=destino))
        return run_stages(request.update(file, until, dry_run, None))

    def run_file(self, path, source=None):
        return run_stages(request.update(load_sources(path, source), None, False, None))

    def backfill(self, start, end, *sources):
        return run_stages(request.backfill(load_sources(self.sources(*sources)), start, end, False, None))

    def replay(self, *targets, replace=False, append=False):
        return run_stages(request.replay(load(Settings), targets, replace=replace, append=append))

    def undo(self, result, dry_run=False):
        return run_stages(request.undo(load(Settings), result.id_execucao, dry_run))

    def records(self):
        return list(reports.records())

    def record(self, client=ANA):
        (record,) = reports.records(client)
        return record

    def balances(self):
        return {record.identificador_cliente: record.saldo for record in reports.records()}

    def balance(self, client=ANA):
        return self.balances().get(client, Decimal(0))

    def pending(self, kind=None):
        return list(reports.pending(kinds=[kind] if kind else ()))
