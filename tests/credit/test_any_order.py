"""Any order, split or repetition of the same events ends in the same records."""

import random
from collections import defaultdict
from decimal import Decimal

import pytest

from tests.support.office import ANA, BIA, CAIO, Office, file_source, row
from tests.support.servers import CreditSystem

SIGNS = {
    "compra": (1, 0),
    "juros": (1, 0),
    "desconto": (-1, 0),
    "pagamento": (-1, 1),
    "estorno_pagamento": (1, -1),
}
TYPES = [*SIGNS, "alteracao_limite", "alteracao_limite", "atraso"]
STATUSES = ["pendente", "confirmado", "cancelado"]


def some_row(rng, client, **more):
    day = f"2025-12-{rng.randint(1, 6):02}"
    values = {"data": day, "tipo": rng.choice(TYPES), "moeda": rng.choice(["BRL"] * 4 + ["USD"])}
    return row(f"{rng.randint(1, 6)}.10", cpf=client, **values) | {"status": "confirmado"} | more


def invent(rng):
    """Groups of rows that must arrive in one file, and the final version of each event."""
    groups, final = [], []
    for number in range(rng.randint(5, 25)):
        client, kind = rng.choice([ANA, BIA, CAIO]), rng.choice(["stamps", "statuses", "timed", "dated"])
        if kind == "stamps":
            stamps = [f"2025-12-10T10:00:0{second}Z" for second in range(rng.randint(1, 4))]
            statuses = rng.choices(STATUSES, [1, 4, 1], k=len(stamps))
            versions = [
                some_row(rng, client, ref=f"R{number}", updated_at=stamp, status=status)
                for stamp, status in zip(stamps, statuses, strict=True)
            ]
        elif kind == "statuses":
            versions = [
                some_row(rng, client, ref=f"R{number}", status=s) for s in STATUSES[: rng.randint(1, 3)]
            ]
        elif kind == "timed":
            event = some_row(rng, client, data=f"2025-12-03T10:{number:02}:00-03:00")
            versions = [event | {"status": status} for status in STATUSES[: rng.randint(1, 3)]]
        else:  # equal rows with only a date are separate events, and count by their largest file
            equal = [some_row(rng, client, valor=f"{100 + number}.00")] * rng.randint(1, 3)
            groups.append(equal)
            final += equal
            continue
        groups += [[version] for version in versions]
        final.append(versions[-1])
    return groups, final


def expected_records(final):
    """Worked out from the final versions alone, with none of the product's code."""
    sums, limits = defaultdict(lambda: [Decimal(0), Decimal(0), 0]), defaultdict(list)
    for event in (event for event in final if event["status"] == "confirmado"):
        record, amount = (event["cpf"], event["moeda"]), Decimal(event["valor"])
        balance, paid = SIGNS.get(event["tipo"], (0, 0))
        changes = balance * amount, paid * amount, event["tipo"] == "atraso"
        sums[record] = [total + change for total, change in zip(sums[record], changes, strict=True)]
        if event["tipo"] == "alteracao_limite":
            limits[record].append((event["data"], event.get("updated_at", ""), -amount))
    found = {
        record: (*totals, -max(limits[record])[2] if limits[record] else None)
        for record, totals in sums.items()
    }
    return {record: values for record, values in found.items() if values != (0, 0, 0, None)}


def deliver(rng, groups, office, destination):
    """Shuffles and repeats the rows into files, and runs after some of them, with planned ends that rise."""
    files = [[] for _ in range(rng.randint(1, 6))]
    for group in groups:
        for file in rng.sample(files, rng.randint(1, min(3, len(files)))):
            file += group * (rng.randint(1, 2) if len(group[0]["data"]) > 10 or "ref" in group[0] else 1)
    for day, file in enumerate(files, 1):
        office.write(f"{rng.random()}.csv", *rng.sample(file, len(file)))
        if rng.random() < 0.6:
            assert office.run(until=f"2025-12-{day:02}", destino=destination).ok
    assert office.run(until="2025-12-31", destino=destination).ok


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (0, 2, 3))])
@pytest.mark.alternate_stores
def test_any_order_split_or_repetition_ends_in_the_same_records(
    seed, new_store, tmp_path, monkeypatch, serve
):
    rng = random.Random(seed)
    groups, final = invent(rng)
    outcomes = []
    for attempt, batch_rows in enumerate([100_000, 100_000, 12]):
        new_store()
        monkeypatch.setenv("LASTRO_BATCH_ROWS", str(batch_rows))
        office, receiver = Office(tmp_path / str(attempt)), CreditSystem()
        office.folder.mkdir()
        destination = {"tipo": "api", "url": serve(receiver).url, "chave": rng.choice(["uuid", "composta"])}
        deliver(rng, groups, office, destination)
        assert office.run(file_source(), destino=destination).resumo_execucao.total_eventos == 0
        outcomes.append(office.records())

        records = {
            (r.identificador_cliente, r.moeda): (r.saldo, r.total_pago, r.atrasos, r.limite)
            for r in outcomes[-1]
        }
        assert {k: v for k, v in records.items() if v != (0, 0, 0, None)} == expected_records(final)
        assert received(receiver) == expected_records(final)
    moved = [[r for r in records if r.saldo or r.total_pago or r.atrasos or r.limite] for records in outcomes]
    assert moved[0] == moved[1] == moved[2]


def received(receiver):
    records = defaultdict(lambda: (0, 0, 0, None))
    for payload in receiver.payloads.values():
        record, fields = (payload["identificador_cliente"], payload["moeda"]), payload["campos_atualizados"]
        *totals, limit = records[record]
        sums = (
            total + fields.get(name, 0)
            for total, name in zip(totals, ("saldo", "pagamento", "atrasos"), strict=True)
        )
        records[record] = (*sums, fields.get("limite", limit))
    return {record: values for record, values in records.items() if values != (0, 0, 0, None)}
