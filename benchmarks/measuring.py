"""Wall time and peak memory of a command, with every process that it starts."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.1


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float
    output: str


def measure(command, environment):
    """A variable set to None is unset. A command that fails ends the benchmark."""
    variables = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    ended = threading.Event()
    with (
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as log,
        ThreadPoolExecutor() as pool,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(command, env=variables, stdout=out, stderr=log)
        sampled = pool.submit(_peak_of_tree, psutil.Process(process.pid), ended)
        try:
            _, process.returncode, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        seconds = time.perf_counter() - started
        out.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"failed: {' '.join(map(str, command))}\n{out.read()[-2000:]}{log.read()[-4000:]}")
        largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 2**10)
        return Measure(seconds, max(largest, sampled.result()) / 2**20, out.read())


def _peak_of_tree(root, ended):
    """Shared pages count once. That is slow to find out, so it is asked only as the plain sum rises."""
    peak = highest = 0
    while not ended.wait(_SECONDS_BETWEEN_SAMPLES):
        with suppress(psutil.Error):  # one of them has just ended
            tree = [root, *root.children(recursive=True)]
            if len(tree) > 1 and (resident := sum(each.memory_info().rss for each in tree)) > 1.01 * highest:
                sizes = [each.memory_full_info() for each in tree]
                peak, highest = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes)), resident
    return peak
