"""One run of a scenario: it is followed point by point, and each fault strikes at its moment."""

import threading
from collections import Counter

from tests.faults.disks import forbid_writes
from tests.faults.plan import KINDS, OVERLAP, STAGES
from tests.faults.world import SOURCES

_HEAD_START = 5  # seconds for a rival that neither ends nor says that it waits


class Run:
    def __init__(self, play, action, sources=SOURCES, faults=()):
        self._play, self._bench = play, play.bench
        self.action, self.sources, self.wave = action, sources, play.sources.wave
        self.faults = sorted(faults, key=lambda fault: list(KINDS).index(fault.kind))
        self.fired, self.struck = set(), set()  # a full disk that was struck has fired only if it was felt
        self.rivals, self.process, self.received = [], None, []
        self.pages = self.requests = 0
        self.answered, self.victim = False, None
        self.in_send = Counter()
        self._striking = threading.Lock()
        if overlap := self.fault_among(("other-source",)):
            self.sources = (overlap.choice(*SOURCES),)

    def __str__(self):
        faults = (f"{fault}{'' if fault in self.fired else ' (did not fire)'}" for fault in self.faults)
        text = f"{self.action} of {'+'.join(self.sources)} after wave {self.wave} [{', '.join(faults)}]"
        output = self.process.output
        if self.process.ending == "result" and self.action != "audit":
            counts = {name: n for name, n in output.get("resumo_execucao", output).items() if type(n) is int}
            output = f"{counts} {output.get('fontes_falhadas') or ''}"
        return f"{text}: {self.process.ending} {'' if isinstance(output, dict) else output}".strip()

    def fault_among(self, kinds):
        return next((fault for fault in self.faults if fault.kind in kinds), None)

    def stops(self):
        inside = (fault for fault in self.faults if fault.moment in STAGES)
        return {fault.moment: int(fault.depth * self._bench.lengths[fault.moment]) for fault in inside}

    def follow(self):
        self.process.follow(self._on_point)
        with self._play.receiver.changed:
            self.received = self._play.receiver.updates()
            self._play.receiver.changed.notify_all()

    def finish(self):
        """Waits for its rivals, and for a fault that is still striking."""
        with self._striking:
            for _, thread in self.rivals:
                thread.join()

    def _on_point(self, stage, point):
        """The commit is the first transaction of the send stage that writes."""
        if point == "inside":
            self.reach(stage)
        elif stage == "send" and not self.in_send["committed"]:
            self.in_send[point] += 1
            if point == "write":
                self.reach("in-commit", self.in_send["write"])
            elif point == "committing":
                self.reach("in-commit")
                self.reach("before-commit")
            elif point == "committed":
                self.reach("after-commit")
        elif stage == "send" and point == "committing" and self.answered:
            self.reach("before-ack")

    def reach(self, moment, number=None):
        """`number` counts the writes or the requests so far."""
        for fault in self.faults:
            if fault.moment == moment and fault not in self.struck:
                if number and number <= int(fault.depth * self._bench.lengths.get(moment, 3)):
                    continue
                with self._striking:
                    if fault not in self.struck and not (self.process.killed or self.process.ending):
                        self.struck.add(fault)
                        self._strike(fault)

    def _strike(self, fault):
        bench = self._bench
        if fault.kind == "kill":
            if self.process.kill():
                self.fired.add(fault)
        elif fault.kind == "restart":
            bench.store.restart(fault, [self.process, *(rival.process for rival, _ in self.rivals)])
            self.fired.add(fault)
        elif fault.kind == "full-store":
            bench.store.fill(fault, self.process)
        elif fault.kind == "full-staging" and bench.staging.is_real:
            bench.staging.fill(spare=fault.choice(0, 0, 4096, 16384), inodes=fault.lasting)
        elif fault.kind == "full-staging":
            forbid_writes(self.process.pid)
        elif fault.kind in OVERLAP:
            self._start_rivals(fault)

    def _start_rivals(self, fault):
        """This run stands still until each has ended or waits for a lock."""
        others = tuple(name for name in SOURCES if name not in self.sources)
        for action in ["deliver", "deliver"] if fault.kind == "deliverers" else ["update"]:
            rival = self._play.start(Run(self._play, action, others or SOURCES))
            self.rivals.append((rival, thread := threading.Thread(target=rival.follow, daemon=True)))
            thread.start()
        for rival, _ in self.rivals:
            rival.process.stalled.wait(_HEAD_START)
        self.fired.add(fault)
