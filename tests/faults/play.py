"""Plays a scenario: the faulted runs, the recovery, and the checks."""

import json
import math
import shutil
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

from tests.faults import checks
from tests.faults.plan import STAGES
from tests.faults.receiver import Receiver
from tests.faults.runs import Run
from tests.faults.sources import Sources
from tests.faults.world import end_of
from tests.support.servers import serving

# A receiver replays a batch's failed reply to a run that never stored it, which can use up that run.
_RECOVERY_RUNS = 2
_SHORT_TIMEOUT = 0.2
_BEARER = {"tipo": "bearer", "variavel": "FAULTS_TOKEN"}


@dataclass
class Outcome:
    seed: int
    findings: list  # pairs of a check's name and what it saw
    planned: Counter  # by kind and moment
    fired: Counter
    endings: Counter
    story: list

    def __str__(self):
        found = (f"{check}: {seen}" for check, seen in self.findings)
        return "\n  ".join([f"seed {self.seed}", *self.story, *found])


def play(bench, scenario, bug=None):
    with _playing(bench, scenario, bug) as game:
        for step in scenario.steps:
            game.sources.arrive(step.wave)
            game.run("update", step.faults)
        game.sources.arrive(scenario.last_wave)
        game.recover()
        audit = game.run("audit", reread=scenario.reread)
        if audit.process.ending == "result":
            game.findings += checks.at_the_end(audit.process.output, game.sources, game.receiver, game.runs)
    return Outcome(
        scenario.seed,
        game.findings,
        Counter((fault.kind, fault.moment) for run in game.runs for fault in run.faults),
        Counter((fault.kind, fault.moment) for run in game.runs for fault in run.fired),
        Counter(run.process.ending for run in game.runs if run.fired),
        list(map(str, game.runs)),
    )


def measure(bench, scenario):
    """Warms the fork server up with one run, and counts the calls and the writes of the next."""
    with _playing(bench, scenario, None) as game:
        game.sources.arrive(1)
        game.run("update", warm_up=True)
        game.sources.arrive(2)
        run = game.run("update", stops=dict.fromkeys(STAGES, math.inf))
    if game.findings:
        raise RuntimeError(f"a run with no fault went wrong: {game.findings}")
    return {stage: run.process.calls[stage] for stage in STAGES} | {"in-commit": run.in_send["write"]}


@contextmanager
def _playing(bench, scenario, bug):
    game = _Play(bench, scenario, bug)
    bench.store.empty()
    game.folder.mkdir()
    try:
        with serving(game.answer) as game.server:
            yield game
    finally:
        for run in game.runs:
            if run.process:
                run.process.kill()
        for folder in (game.folder, game.home):
            shutil.rmtree(folder, ignore_errors=True)


class _Play:
    def __init__(self, bench, scenario, bug):
        self.bench, self._scenario, self._bug = bench, scenario, bug
        self.folder, self.home = bench.folder / "sources", bench.staging.folder / "home"
        self.sources, self.receiver = Sources(scenario, self.folder, bench.store), Receiver()
        self.runs, self.findings, self.server = [], [], None

    def answer(self, request):
        run = self.runs[int(request.headers["authorization"].removeprefix("Bearer run-"))]
        return (self.sources if request.method == "GET" else self.receiver).answer(request, run)

    def start(self, run, **options):
        token = f"run-{len(self.runs)}"  # tells the servers which process is calling
        file = self.folder / f"fontes-{len(self.runs)}.json"
        self.runs.append(run)
        sources = self.sources.definitions(self.server.url, _BEARER)
        destination = self._scenario.destination | {
            "tipo": "api",
            "url": f"{self.server.url}/atualizacoes",
            "autenticacao": _BEARER,
            "timeout_segundos": _SHORT_TIMEOUT if run.fault_among(("delay",)) else 60,
        }
        chosen = [source for source in sources if source["id_fonte"] in run.sources]
        file.write_text(json.dumps({"fontes": chosen, "destino": destination}))
        places = {"LASTRO_HOME": str(self.home), "LASTRO_DATABASE_URL": self.bench.store.url}
        job = {
            "action": run.action,
            "file": str(file),
            "until": end_of(run.wave),
            "folder": self.folder,
            "environment": self._scenario.settings | places | {_BEARER["variavel"]: token},
            "prefect": self._scenario.prefect and run.action != "audit",
            "bug": self._bug,
            "stops": run.stops(),
            "warm_up": False,
        }
        run.process = self.bench.start(job | options)
        return run

    def run(self, action, faults=(), **options):
        """Returns once the run and its rivals have ended, and the database and the disks are sound again."""
        run = self.start(Run(self, action, faults=faults), **options)
        run.follow()
        run.finish()
        self.bench.staging.free()
        self.bench.store.mend()
        together = [run, *(rival for rival, _ in run.rivals)]
        for fault in run.struck:
            if fault.kind.startswith("full") and any(checks.met_a_full_disk(one) for one in together):
                run.fired.add(fault)
        for one in together:
            self.findings += checks.of_run(one, run.struck, self.sources.rows)
        return run

    def recover(self):
        """Ordinary runs and, for what the receiver refused, the `replay` that the manual asks for."""
        for _ in range(_RECOVERY_RUNS):
            run = self.run("update")
            if run.process.ending != "result" or not checks.undelivered(run.process.output):
                return
            if self.receiver.refused:
                break
        if self.receiver.refused:
            self.receiver.refused.clear()
            for _ in range(_RECOVERY_RUNS):
                run = self.run("replay")
                if run.process.ending != "result" or not checks.undelivered(run.process.output):
                    return
