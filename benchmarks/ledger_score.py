"""Scores the ledger's reader on labelled messages.

    uv run python -m benchmarks.ledger_score FILE [--at TIME] [--show]

Each line of FILE is JSON with `texto`, `resultado` and `lancamentos`. A message is wholly right when its
result and each labelled field of its entries are. It is wrong in silence when it gave any other entries.
"""

import argparse
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

from lastro.ledger import request, turn

NOW = "2026-03-18T12:00:00"
VERDICTS = ("Wholly right", "Written wrong in silence", "Asked or refused wrongly")


def is_right(entry, label):
    found = entry.model_dump(mode="json") | {"valor": entry.valor}
    wanted = label | {"valor": Decimal(str(label["valor"]))}
    return all(found[name] == value for name, value in wanted.items())


def verdict(reply, case):
    entries, labels = reply.lancamentos, case["lancamentos"]
    is_alike = reply.resultado == case["resultado"] and len(entries) == len(labels)
    if is_alike and all(map(is_right, entries, labels)):
        return VERDICTS[0]
    return VERDICTS[1] if entries else VERDICTS[2]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--at", default=NOW, help="when the messages were typed")
    parser.add_argument("--show", action="store_true", help="list the messages that are not wholly right")
    options = parser.parse_args()
    today = request.today(request.message("", at=options.at))
    cases = [json.loads(line) for line in options.file.read_text("utf-8-sig").split("\n") if line.strip()]
    counts = Counter()
    for case in cases:
        reply = turn.parse(case["texto"], today)
        counts[found := verdict(reply, case)] += 1
        if options.show and found != VERDICTS[0]:
            print(f"{found}: {case['texto']!r}\n  wanted: {case['resultado']} {case['lancamentos']}")
            print(f"  got: {reply.resultado}, {reply.mensagem}")
    print(f"| Of {len(cases)} messages | Count | Share |\n|---|--:|--:|")
    for name in VERDICTS:
        print(f"| {name} | {counts[name]} | {counts[name] / max(len(cases), 1):.1%} |")


if __name__ == "__main__":
    main()
