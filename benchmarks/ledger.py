"""The ledger's reading speed beside two libraries, and a stored turn beside an empty Prefect flow.

    uv run python -m benchmarks.ledger [--repeat N] [--no-peer]

The messages are the tests' model-labelled set. A turn that does not store its entry ends the benchmark.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import date
from decimal import Decimal
from pathlib import Path
from statistics import median, quantiles

from benchmarks.research import timed
from tests.support import services

NOW = "2026-03-18T12:00:00"
MESSAGES = Path(__file__).parent.parent / "tests/ledger/language/messages.tsv"
PEERS = ("price-parser", "dateparser")
SECONDS_BETWEEN_TURNS = 0.5


def labelled():
    """Each text, with its amount and date if it is one entry."""
    rows = (line.split("\t") for line in MESSAGES.read_text().splitlines() if not line.startswith("#"))
    for text, _, *entries in rows:
        fields = "".join(entries).split("|")
        yield text, (Decimal(fields[0]), fields[3]) if len(fields) == 6 else None


def reading_row(name, seconds, found, labels):
    pairs = [(each, label) for each, label in zip(found, labels, strict=True) if label]
    amounts = sum(Decimal(each[0] or 0) == label[0] for each, label in pairs) / len(pairs)
    dates = sum(each[1] == label[1] for each, label in pairs) / len(pairs)
    print(f"| {name} | {len(found) / seconds:,.0f} | {amounts:.0%} | {dates:.0%} |")


def reading(folder, *, peer):
    from lastro.ledger import turn

    texts, labels = zip(*labelled(), strict=True)
    today = date.fromisoformat(NOW[:10])
    print("| Reader | Messages a second | Amounts | Dates |\n|---|--:|--:|--:|")
    turn.parse("ontem 10 no supermecado", today)
    seconds, replies = timed(lambda: [turn.parse(text, today) for text in texts])
    found = [next(((e.valor, str(e.data)) for e in r.lancamentos), (None, None)) for r in replies]
    reading_row("Lastro, each message seen once", seconds, found, labels)
    (folder / "batch").write_text("".join(json.dumps({"texto": text}) + "\n" for text in texts) * 20)
    command = [services.BIN / "lastro", "ledger", "parse", "--batch", folder / "batch", "--at", NOW]
    seconds, done = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    print(f"| `parse --batch`, whole process | {len(done.stdout.splitlines()) / seconds:,.0f} | | |")
    if peer:
        command = ["uv", "run", "-q", "--isolated", "--no-project", *(f"--with={name}" for name in PEERS)]
        command += [Path(__file__).with_name("ledger_peer.py"), NOW]
        theirs = json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))
        reading_row(" and ".join(PEERS), theirs["seconds"], theirs["found"], labels)


def turn_row(case, action, repeat):
    action()
    seconds = []
    for _ in range(repeat):
        time.sleep(SECONDS_BETWEEN_TURNS)
        seconds.append(timed(action)[0])
    p95 = quantiles(seconds, n=20, method="inclusive")[-1]
    print(f"| {case} | {1000 * median(seconds):,.0f} ms | {1000 * p95:,.0f} ms |")


def turns(databases, repeat):
    from flows.ledger import record_entry
    from lastro.ledger import reports
    from tests.support.ledger import Chat

    from prefect import flow  # isort: skip

    print("\n| Stored turn | Median | p95 |\n|---|--:|--:|")
    text, alone = "tênis 3x de 133,30 no cartão ontem", Chat()
    for name, url in databases.items():
        os.environ["LASTRO_DATABASE_URL"] = url
        turn_row(f"As a flow run, {name}", lambda: record_entry(text), repeat)
        turn_row(f"Without Prefect, {name}", lambda: alone.say(text), repeat)
        if not len(reports.entries()) == len(alone.entries()) == repeat + 1:
            sys.exit("a turn did not store its entry")
    turn_row("An empty Prefect flow", flow(lambda: None, name="empty"), repeat)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeat", type=int, default=30)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(LASTRO_HOME=str(folder / "home"), PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL")
        reading(folder, peer=not options.no_peer)
        databases = {"SQLite": f"sqlite:///{folder}/lastro.db"}
        if services.postgres_folder():
            databases["PostgreSQL"] = (
                f"{stack.enter_context(services.postgres_server(durable=True))}/postgres"
            )
        server = services.prefect_server(folder / "prefect", services.free_port())
        os.environ["PREFECT_API_URL"] = stack.enter_context(server)
        turns(databases, options.repeat)
        time.sleep(3)  # Prefect sends its last logs every two seconds


if __name__ == "__main__":
    main()
