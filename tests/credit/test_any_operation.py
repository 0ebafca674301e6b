"""Whatever an operator does between exports, the records end at the latest version of each event."""

import random
from collections import defaultdict
from decimal import Decimal

import pytest

from lastro.credit import request
from lastro.credit.sources_file import load_sources
from tests.support.office import ANA, BIA, file_source, row, run_stages
from tests.support.servers import CreditSystem

DAYS = 5
LABELS = {"saque": "emprestimo"}


def exports(rng):
    """Each day's rows, and what each client owes in the end. A later day corrects earlier references."""
    files, final, correctable = [], {}, []
    for day in range(1, DAYS + 1):
        rows = {}
        for number in range(rng.randint(1, 5)):
            name, amount = f"{day}-{number}", str(rng.randint(1, 999))
            new = row(amount, cpf=rng.choice([ANA, BIA]), data=f"2025-12-0{day}", ref="")
            new["tipo"] = rng.choice(["compra", "compra", "saque"])
            match rng.choice(["referenced", "correction", "correction", "with a fee", "equal"]):
                case "correction" if earlier := [n for n in correctable if not n.startswith(str(day))]:
                    name = rng.choice(earlier)
                    rows[name] = final[name] | {"valor": amount, "tipo": new["tipo"]}
                case "with a fee":
                    rows[name] = new | {"ref": name, "tipo": "compra"}
                    rows[f"{name} fee"] = new | {"ref": name, "tipo": "saque", "valor": "0.38"}
                case "equal":
                    rows[name] = rows[f"{name} again"] = new
                case _:
                    rows[name] = new | {"ref": name}
                    correctable.append(name)
        files.append(list(rows.values()))
        final |= rows
    owed = defaultdict(Decimal)
    for event in final.values():
        owed[event["cpf"]] += Decimal(event["valor"])
    return files, owed


@pytest.mark.parametrize("seed", [22, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (0, 1, 29))])
def test_backfills_replays_and_new_mappings_lose_and_double_nothing(desk, serve, seed):
    rng, receiver = random.Random(seed), CreditSystem()
    destination = {"tipo": "api", "url": serve(receiver).url}
    files, owed = exports(rng)
    mapping, paths = {}, []

    def run(until):
        desk.run(file_source(**mapping), until=until, destino=destination)
        if desk.pending("retido"):
            desk.replay(replace=True)

    for day, rows in enumerate(files, 1):
        paths.append(desk.write(f"{rng.random()}.csv", *rows))
        if rng.random() < 0.3:
            window = f"2025-12-0{rng.randint(1, day)}"
            file = load_sources(desk.sources(file_source(**mapping), destino=destination))
            run_stages(request.backfill(file, window, window, False, None))
        run(f"2025-12-0{rng.randint(1, DAYS)}")
        match rng.choice(["replay", "labels", "zone", "group", "archive"]):
            case "replay":
                desk.replay()
            case "labels":
                mapping["tipos"] = LABELS
            case "zone":
                mapping["timezone"] = rng.choice(["UTC", "America/Manaus"])
            case "group" if all(path.exists() for path in paths):
                mapping["grupo_referencia"] = f"group {day}"
                run(f"2025-12-0{day}")
            case "archive":
                rng.choice(paths).unlink(missing_ok=True)
    mapping["tipos"] = LABELS
    for _ in range(2):  # kept rows wait while their source has a hold
        run("2025-12-31")
    assert (desk.balances(), receiver.balances, desk.pending()) == (owed, owed, [])
