"""Runs inputs in a child process, under caps on CPU time and memory, and says what became of each."""

import faulthandler
import multiprocessing
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import psutil

from lastro.core.errors import SourceError, UsageError
from lastro.core.masking import has_cpf

RESULT, REFUSAL = "result", "refusal"
_LONGEST_MESSAGE = 5000
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_OURS = re.compile(re.escape(str(Path(__file__).parents[2])) + "/(lastro|data_contracts|tests)/")
_WALL_PER_CPU = 12  # a child that waits for ever uses no CPU
_SHRINK_SECONDS = 2


@dataclass(frozen=True)
class Caps:
    """For one input. `megabytes` is what the child's resident memory may grow by."""

    seconds: float = 10
    megabytes: int = 768


@dataclass(frozen=True)
class Input:
    data: bytes
    options: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """`run` returns, or raises one of `refusals`. It accepts every sample. `setting` is entered once."""

    run: Callable[..., object]
    samples: Callable[[], Sequence[Input]]
    mutate: Callable[[Random, bytes], bytes]
    refusals: tuple[type[Exception], ...] = (SourceError, UsageError)
    setting: Callable[[], object] = nullcontext


@dataclass(frozen=True)
class Outcome:
    """Findings of one `kind` have the same cause."""

    kind: str
    detail: str = ""

    @property
    def is_finding(self):
        return self.kind not in (RESULT, REFUSAL)


@dataclass(frozen=True)
class Finding:
    number: int
    given: Input
    outcome: Outcome


class Child:
    """Takes one input after another, and is replaced after a finding or when it has grown."""

    def __init__(self, target, caps):
        self._target, self._caps, self._process = target, caps, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._end()

    def run(self, given):
        if not self._process:
            self._start()
        self._pipe.send(given)
        outcome, growth = self._wait()
        if growth > self._caps.megabytes:
            outcome = Outcome("memory", f"grew by {growth} MiB")
        if outcome.is_finding or growth > self._caps.megabytes / 4:
            self._end()
        return outcome

    def _start(self):
        self._pipe, theirs = multiprocessing.Pipe()
        self._stack = tempfile.TemporaryFile("w+")  # noqa: SIM115  # closed with the child
        self._process = multiprocessing.get_context("fork").Process(target=self._serve, args=(theirs,))
        self._process.start()
        theirs.close()
        self._watched, self._least = psutil.Process(self._process.pid), self._pipe.recv()

    def _wait(self):
        deadline = time.monotonic() + self._caps.seconds * _WALL_PER_CPU
        while not self._pipe.poll(0.05):
            with suppress(psutil.NoSuchProcess):
                if (growth := self._growth(self._watched.memory_info().rss)) > self._caps.megabytes:
                    return None, growth
            if time.monotonic() > deadline:
                return Outcome("hang", "it waits, and uses no CPU"), 0
        try:
            outcome, peak = self._pipe.recv()
        except EOFError:
            self._process.join()
            self._stack.seek(0)
            code, stack = self._process.exitcode, self._stack.read()
            cause = f"exit {code}" if code >= 0 else signal.Signals(-code).name.replace("SIGPROF", "hang")
            return Outcome(cause + _place(re.findall(r'File "(.*)", line (\d+)', stack)), stack[:3000]), 0
        return outcome, self._growth(peak)

    def _growth(self, size):
        return (size - self._least) // 2**20

    def _serve(self, pipe):
        """SIGPROF writes the stack and ends the process, even inside a library's own code."""
        self._pipe.close()
        faulthandler.enable(self._stack, all_threads=False)
        faulthandler.register(signal.SIGPROF, self._stack, all_threads=False, chain=True)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        pipe.send(psutil.Process().memory_info().rss)
        with suppress(EOFError):
            while given := pipe.recv():
                signal.setitimer(signal.ITIMER_PROF, self._caps.seconds)
                outcome = attempt(self._target, given)
                signal.setitimer(signal.ITIMER_PROF, 0)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                pipe.send((outcome, peak if sys.platform == "darwin" else peak * 1024))

    def _end(self):
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._stack.close()
            self._process = None


def attempt(target, given):
    try:
        target.run(given.data, **given.options)
    except target.refusals as error:
        if fault := fault_of(message := str(error)):
            return Outcome(fault, f"{len(message)} characters: {message[:300]!a}")
        return Outcome(REFUSAL, message)
    except Exception as error:
        frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        written = "".join(line[:600] for line in traceback.format_exception(error))
        return Outcome(type(error).__name__ + _place(frames[::-1]), written[-3000:])
    return Outcome(RESULT)


def fault_of(message):
    """Why a message is not fit to show, if it is not."""
    if has_cpf(message):
        return "CPF in a message"
    if not 0 < len(message) <= _LONGEST_MESSAGE or _UNPRINTABLE.search(message):
        return "unclear message"
    return None


def _place(frames):
    """The innermost line of our own."""
    ours = (f" at {Path(file).name}:{line}" for file, line in frames if _OURS.match(file))
    return next(ours, "")


def case(target, samples, seed):
    sample = (random := Random(seed)).choice(samples)
    return replace(sample, data=target.mutate(random, sample.data))


def campaign(name, target, seed, *, caps, seconds=None, count=None):
    """The samples, then `count` cases or `seconds` of them. Gives the counts, and one finding of a kind."""
    samples, counts, findings = target.samples(), Counter(), {}
    with target.setting(), Child(target, caps) as child:
        attempt(target, samples[0])  # what it imports and loads, no child is then charged for
        for number, sample in enumerate(samples, -len(samples)):
            if (outcome := child.run(sample)).kind != RESULT:
                refused = Outcome(f"sample not read: {outcome.kind}", outcome.detail)
                findings[refused.kind] = Finding(number, sample, refused)
        end, number = time.monotonic() + (seconds or 0), 0
        while number < count if count is not None else time.monotonic() < end:
            outcome = child.run(given := case(target, samples, f"{seed}/{name}/{number}"))
            counts["finding" if outcome.is_finding else outcome.kind] += 1
            if outcome.is_finding and outcome.kind not in findings:
                findings[outcome.kind] = Finding(number, _shrunk(child, given, outcome), outcome)
            number += 1
    return counts, list(findings.values())


def _shrunk(child, given, outcome):
    """Drops ever smaller pieces while the finding stays. Each try at a cap would cost the whole cap."""
    end, size = time.monotonic() + _SHRINK_SECONDS, len(given.data) // 2
    while size and not outcome.kind.startswith(("hang", "memory")):
        at = 0
        while at < len(given.data):
            if time.monotonic() > end:
                return given
            smaller = replace(given, data=given.data[:at] + given.data[at + size :])
            if child.run(smaller).kind == outcome.kind:
                given = smaller
            else:
                at += size
        size //= 2
    return given
