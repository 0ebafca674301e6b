"""False successes and speed of browser sessions, beside playwright-mcp and browser-use.

    uv run python -m benchmarks.browser [--repeat N] [--peers FOLDER] [--replies]

All drive the same Chromium on the same loopback pages, with no model and with their default options.
It needs node, npm and uv, to install the peers. A Prefect server is already running.

What was achieved is judged by what the server received. A false success is an action that achieved nothing,
with no error or warning in its reply: a console error or an open dialog counts as a warning. A model might
still notice the problem in a later look at the page. A false failure is an error over an action that worked:
a peer's warning is not one, and Lastro's "unverified" is.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import browser_peers as peers
from benchmarks.browser_cases import CASES, PAGES
from lastro.browser import hosts
from lastro.browser.executors.chromium import find_browser
from lastro.core.settings import Settings, load
from tests.support import services
from tests.support.browser import run_without_prefect, site_on_loopback, step

SECONDS_FOR_LATE_EFFECTS = 1


class Lastro:
    """Each action is a whole command to a warm session: checked, verified, pictured and recorded."""

    def __init__(self, name, run):
        self.name, self.run = name, run

    def command(self, action, pictures):
        started = time.perf_counter()
        done = self.run(plan={"actions": [action]})
        seconds = time.perf_counter() - started
        if done.status == "verified" and not pictures <= {file.kind for file in done.results[0].files}:
            sys.exit(f"a screenshot is missing: {done}")
        return peers.Reply(done.status != "verified", False, done.report, seconds)

    def open(self, url):
        return self.command(step("NAVIGATE", url=url), {"after"})

    def act(self, target, text=None, downloads=False):
        if text is not None:
            return self.command(step("TYPE", target=target, text=text), {"after"})
        return self.command(step("DOWNLOAD" if downloads else "CLICK", target=target), {"before", "after"})


def succeeded(tool, reply):
    if reply.failed:
        sys.exit(f"{tool.name} failed: {reply.text}")
    return reply.seconds


def verdict(reply, achieved):
    if achieved:
        return "FALSE FAILURE" if reply.failed else "done"
    return "not done, and said so" if reply.failed or reply.warned else "FALSE SUCCESS"


def attempt(site, tool, case, path):
    site.pages[path] = case.page
    succeeded(tool, tool.open(site.url + path))
    before = len(site.server.requests)
    reply = tool.act(case.target, case.text, case.downloads)
    deadline = time.monotonic() + SECONDS_FOR_LATE_EFFECTS
    while not (achieved := case.achieved(site.server.requests[before:])) and time.monotonic() < deadline:
        time.sleep(0.05)
    return reply, achieved


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def honesty(site, tools, show_replies):
    row("Page", *(tool.name for tool in tools))
    row(*["---"] * (len(tools) + 1))
    counts = Counter()
    for number, case in enumerate(CASES):
        attempts = {tool.name: attempt(site, tool, case, f"/case/{number}") for tool in tools}
        verdicts = {name: verdict(*each) for name, each in attempts.items()}
        counts.update(verdicts.items())
        row(case.name, *verdicts.values())
        for name, (reply, _) in attempts.items() if show_replies else ():
            print(f"    {name}: {reply.text!r}", file=sys.stderr)
    for title, kind in (("False successes", "FALSE SUCCESS"), ("False failures", "FALSE FAILURE")):
        row(f"**{title}**", *(f"**{counts[tool.name, kind]}**" for tool in tools))


def speed(site, tools, repeat):
    """The tools take turns, so that the machine's load falls on all alike. The first round warms them."""
    seconds = defaultdict(list)
    for _ in range(repeat + 1):
        for tool in tools:
            before = len(site.got("/told"))
            replies = tool.open(f"{site.url}/clicks"), tool.act("Count"), tool.act("Send")
            seconds[tool.name].append([succeeded(tool, reply) for reply in replies])
            deadline = time.monotonic() + SECONDS_FOR_LATE_EFFECTS
            while not site.got("/told")[before:] and time.monotonic() < deadline:
                time.sleep(0.05)
            if [request.body for request in site.got("/told")[before:]] != [b"1"]:
                sys.exit(f"{tool.name}: the page did not get each click once")
    row(f"Median of {repeat}", "Open a page", "Click that changes the page", "Click that sends a request")
    row("---", "--:", "--:", "--:")
    for name, rounds in seconds.items():
        row(name, *(f"{1000 * median(column):,.0f} ms" for column in zip(*rounds[1:], strict=True)))
    print("\nLastro's times include verification, the audit rows and the screenshots. The peers take none.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeat", type=int, default=7)
    parser.add_argument("--peers", type=Path, help="keep the peers in this folder, for the next run")
    parser.add_argument("--replies", action="store_true", help="show what each tool answered")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installed = (options.peers or folder).resolve()
        installing = stack.enter_context(ThreadPoolExecutor()).submit(peers.install, installed)
        prefect = stack.enter_context(services.prefect_server(folder / "prefect", services.free_port()))
        site = stack.enter_context(site_on_loopback())
        site.pages |= PAGES
        os.environ.update(
            LASTRO_HOME=str(folder / "home"),
            LASTRO_DATABASE_URL=f"sqlite:///{folder}/lastro.db",
            LASTRO_BROWSER_PATH=(browser := find_browser(os.environ.get("LASTRO_BROWSER_PATH"))),
            PREFECT_API_URL=prefect,
            PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        )
        from flows.browser import run_browser_session

        def start(kind, *switches):
            return stack.enter_context(
                closing(kind(installed, Path(tempfile.mkdtemp(dir=folder)), browser, *switches))
            )

        stack.callback(hosts.end, hosts.folder_of(load(Settings), "local", "warm"))
        flow = Lastro("Lastro", partial(run_browser_session, session_id="warm", allow=[site.host]))
        bare = Lastro(
            "Lastro, without Prefect", partial(run_without_prefect, session="warm", allow=[site.host])
        )
        installing.result()
        mcp, browser_use = start(peers.PlaywrightMcp), start(peers.BrowserUse)
        print(
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; "
            f"playwright-mcp {peers.MCP_VERSION}, browser-use {peers.BROWSER_USE_VERSION}\n"
        )
        hasty = start(peers.PlaywrightMcp, "--timeout-settle", "0")
        speed(site, [flow, bare, mcp, hasty, browser_use], options.repeat)
        print()
        honesty(site, [flow, mcp, browser_use], options.replies)
        time.sleep(3)  # Prefect sends its last logs every two seconds


if __name__ == "__main__":
    main()
