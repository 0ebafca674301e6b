"""All 130 MiniWoB++ tasks through the grammar, the router and Playwright, judged by each page's own reward.

    uv run python -m benchmarks.miniwob [--seeds 3] [--first-seed 1000] [--tasks GLOB ...] [--verbose]

It installs the `miniwob` package into a temporary folder, and runs in one warm session, with no model and
without Prefect. A script added to each page seeds and starts the episode, hides the reward display, and lifts
the time limit to two minutes. The reward is reported only after the instruction has ended, from another page,
so the product never sees it.

Solved is a raw reward of exactly 1. Falsely verified is the status `verified` with any other reward.
"""

import argparse
import json
import mimetypes
import os
import platform
import queue
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tests.support.browser import Surfer, html, step
from tests.support.servers import Response, serving

PACKAGE = "miniwob==1.1.0"
# The tasks whose instruction is an explicit command. They are only a heading of the report.
EXPLICIT = """
    click-test click-button click-link click-tab click-dialog click-dialog-2 click-option click-checkboxes
    click-checkboxes-transfer choose-list click-scroll-list focus-text enter-text enter-text-dynamic
    enter-password enter-date login-user click-test-2 click-button-sequence
"""
COLUMNS = ("solved", "solved and verified", "declined", "failed or unverified", "falsely verified")
SUBMIT = "Then submit the form."
EPISODE = """
<style>#reward-display, #click-canvas { display: none !important }</style>
<script>
addEventListener("load", () => setTimeout(async () => {
  Math.seedrandom(Number(new URLSearchParams(location.search).get("seed")));
  core.EPISODE_MAX_TIME = 120000;
  core.startEpisodeReal();
  while (!WOB_TASK_READY) await new Promise((resolve) => setTimeout(resolve, 20));
  const said = core.getUtterance();
  navigator.sendBeacon("/instruction", said.utterance ?? said);
  addEventListener("pagehide", () => {
    sessionStorage.reward = JSON.stringify(WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : null);
  });
}));
</script>
"""
BETWEEN_EPISODES = """<title>Between episodes</title>
<script>navigator.sendBeacon("/reward", sessionStorage.reward ?? "lost"); sessionStorage.clear()</script>
"""


class Pages:
    """Serves the tasks, and hears from them."""

    def __init__(self, root):
        self.root = root.resolve()
        self.heard = {"/instruction": queue.Queue(), "/reward": queue.Queue()}

    def __call__(self, request):
        if request.path in self.heard:
            self.heard[request.path].put(request.body.decode())
            return Response(status=204)
        if request.path == "/":
            return html(BETWEEN_EPISODES)
        path = (self.root / request.path.lstrip("/")).resolve()
        if not (path.is_relative_to(self.root) and path.is_file()):
            return Response(status=404)
        added = EPISODE.encode() if "seed" in request.query else b""
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        return Response(path.read_bytes() + added, headers={"Content-Type": f"{kind}; charset=utf-8"})


@dataclass
class Episode:
    """`reward` is None if the page had not ended the episode."""

    seed: int
    instruction: str
    status: str
    declined: bool
    reward: float | None
    report: str

    @property
    def columns(self):
        if self.reward == 1:
            return COLUMNS[:2] if self.status == "verified" else COLUMNS[:1]
        return [COLUMNS[4] if self.status == "verified" else COLUMNS[2] if self.declined else COLUMNS[3]]


def install(folder):
    command = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    subprocess.run([*command, "--target", folder, PACKAGE], check=True)
    return folder / "miniwob" / "html"


def play(surfer, pages, task, seed, more=""):
    surfer.run(step("NAVIGATE", url=f"{pages.url}/miniwob/{task}.html?seed={seed}"))
    instruction = pages.heard["/instruction"].get(timeout=30)
    done = surfer.run(instruction=instruction + more)
    if done.plan is None:
        return Episode(seed, instruction, done.status, declined=True, reward=None, report=done.report)
    surfer.run(step("NAVIGATE", url=pages.url))
    reward = json.loads(pages.heard["/reward"].get(timeout=30))
    return Episode(seed, instruction, done.status, declined=False, reward=reward, report=done.report)


def row(name, episodes):
    counts = Counter(column for episode in episodes for column in episode.columns)
    return f"| {name} | {len(episodes)} | " + " | ".join(str(counts[column]) for column in COLUMNS) + " |"


def summary(played):
    explicit = [episode for task in EXPLICIT.split() for episode in played.get(task, [])]
    yield row("**Explicit tasks**", explicit)
    yield row("**All tasks**", [episode for episodes in played.values() for episode in episodes])
    mostly = sum(2 * sum(e.reward == 1 for e in episodes) > len(episodes) for episodes in played.values())
    yield f"\nTasks with more than half of their episodes solved: {mostly} of {len(played)}"


def false_claims(surfer, pages, played):
    """An episode that the page has not ended is played again and submitted, which changes no count."""
    for task, episodes in played.items():
        for episode in (episode for episode in episodes if "falsely verified" in episode.columns):
            judged = f"reward {episode.reward}"
            if episode.reward is None:
                again = play(surfer, pages, task, episode.seed, f" {SUBMIT}")
                judged = f'not ended by the page; with "{SUBMIT}" added, reward {again.reward}'
            yield f"Falsely verified: {task}, seed {episode.seed}, {judged}: {episode.instruction}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3, help="episodes of each task")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--tasks", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--verbose", action="store_true", help="the report of each episode that went wrong")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with tempfile.TemporaryDirectory() as folder:
        pages = Pages(install(Path(folder, "package")))
        tasks = sorted(path.stem for path in (pages.root / "miniwob").glob("*.html"))
        surfer, played, started = Surfer(Path(folder, "home"), "playwright"), {}, time.perf_counter()
        print(f"| Task | Episodes | {' | '.join(map(str.capitalize, COLUMNS))} |\n|{'---|' * 7}")
        with serving(pages) as server:
            pages.url, pages.host, surfer.site = server.url, server.url.removeprefix("http://"), pages
            try:
                for task in (task for task in tasks if any(fnmatch(task, glob) for glob in options.tasks)):
                    played[task] = [play(surfer, pages, task, seed) for seed in seeds]
                    print(row(task, played[task]), flush=True)
                    for episode in played[task] if options.verbose else []:
                        if "solved and verified" not in episode.columns:
                            print(episode, file=sys.stderr)
                seconds = time.perf_counter() - started
                print(*summary(played), *false_claims(surfer, pages, played), sep="\n")
            finally:
                surfer.close()
    print(f"Seeds {seeds[0]} to {seeds[-1]}, {seconds:.0f} s, ", end="")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")


if __name__ == "__main__":
    main()
