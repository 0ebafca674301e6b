"""Fuzzes the parsers. Exits 1 if an input ends in anything but a result or a clear refusal."""

import argparse
import contextlib
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

from tests.fuzz import credit_targets, language_targets, mutations
from tests.fuzz.harness import REFUSAL, RESULT, Caps, Child, Input, campaign

TARGETS = credit_targets.TARGETS | language_targets.TARGETS


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="may be repeated; all by default")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=float, default=10, help="for each target (10)")
    length.add_argument("--cases", type=int, help="for each target")
    parser.add_argument("--stretch", action="store_true", help="make one piece of each input very long")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu", type=float, default=Caps.seconds, help="seconds for one input (%(default)s)")
    parser.add_argument("--memory", type=int, default=Caps.megabytes, help="MiB for one input (%(default)s)")
    parser.add_argument("--out", type=Path, default=Path("fuzz-findings"), help="where findings are saved")
    parser.add_argument("--replay", type=Path, metavar="FINDING.json", help="run one saved finding again")
    options = parser.parse_args(arguments)
    caps, out = Caps(options.cpu, options.memory), options.out.absolute()
    if options.replay:
        return _replay(options.replay.absolute(), caps)
    found = 0
    with _scratch():
        for name in options.target or TARGETS:
            target = replace(TARGETS[name], mutate=mutations.stretched) if options.stretch else TARGETS[name]
            counts, findings = campaign(
                name, target, options.seed, caps=caps, seconds=options.seconds, count=options.cases
            )
            parts = f"{counts[RESULT]} results, {counts[REFUSAL]} refusals, {counts['finding']} findings"
            print(f"{name}: {counts.total()} cases, {parts}", flush=True)
            for finding in findings:
                print(f"  {finding.outcome.kind}: {_save(finding, name, options, out)}", flush=True)
            found += len(findings)
    return int(found > 0)


@contextlib.contextmanager
def _scratch():
    """No input reaches the user's own store or settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("LASTRO_")}
    with tempfile.TemporaryDirectory(prefix="lastro-fuzz-") as folder, contextlib.chdir(folder):
        ours = {"LASTRO_HOME": f"{folder}/home", "LASTRO_RETRY_WAIT_SECONDS": "0"}
        with mock.patch.dict(os.environ, kept | ours, clear=True):
            yield


def _save(finding, name, options, out):
    seed = options.seed
    out.mkdir(parents=True, exist_ok=True)
    path = out / f"{name}{'-stretched' * options.stretch}-{seed}-{finding.number}.json"
    about = {"target": name, "seed": seed, "options": finding.given.options, **vars(finding.outcome)}
    path.write_text(json.dumps(about, indent=2))
    path.with_suffix(".bin").write_bytes(finding.given.data)
    return path


def _replay(path, caps):
    about = json.loads(path.read_text())
    target, given = TARGETS[about["target"]], Input(path.with_suffix(".bin").read_bytes(), about["options"])
    with _scratch(), target.setting(), Child(target, caps) as child:
        outcome = child.run(given)
    print(outcome.kind, outcome.detail, sep="\n")
    return int(outcome.is_finding)


if __name__ == "__main__":
    sys.exit(main())
