"""playwright-mcp and browser-use, installed in a folder of their own and driven with no model.

As under a model, an element is first looked up in the tool's own view of the page. That is not timed.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from lastro.browser.executors.chromium import is_root
from lastro.browser.executors.driver import VIEWPORT

MCP_VERSION, BROWSER_USE_VERSION = "0.0.86", "0.13.14"
SIZE = {"width": VIEWPORT[0], "height": VIEWPORT[1]}
SWITCHES = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@dataclass(frozen=True)
class Reply:
    failed: bool
    warned: bool
    text: str
    seconds: float


def install(folder):
    package, python = f"@playwright/mcp@{MCP_VERSION}", folder / "browser-use/bin/python"
    for command in (
        ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", folder / "mcp", package],
        ["uv", "venv", "-q", "--allow-existing", "--python", sys.executable, folder / "browser-use"],
        ["uv", "pip", "install", "-q", "--python", python, f"browser-use=={BROWSER_USE_VERSION}"],
    ):
        subprocess.run(command, check=True)


class Peer:
    """A process that speaks in lines of JSON."""

    def __init__(self, command, folder, **environment):
        self.log = folder / "stderr.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                cwd=folder,
                env=os.environ | environment | {"TMPDIR": str(folder)},
            )

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def receive(self):
        if not (line := self.process.stdout.readline()):
            sys.exit(f"{self.name} ended:\n{self.log.read_text()[-2000:]}")
        return json.loads(line)

    def close(self):
        family = psutil.Process(self.process.pid).children(recursive=True)
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=5)
        for process in [self.process, *family]:
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()


class PlaywrightMcp(Peer):
    WARNING = re.compile(r"Console: [1-9]|[1-9]\d* warnings|\[(ERROR|WARNING)\]|Modal state|HTTP status")

    def __init__(self, installed, folder, browser, *options):
        self.name, self.numbers = " ".join(["playwright-mcp", *options]), itertools.count()
        launch = {
            "executablePath": browser,
            "headless": True,
            "args": SWITCHES,
            "chromiumSandbox": not is_root(),
        }
        config = {"browserName": "chromium", "isolated": True, "launchOptions": launch}
        (folder / "config.json").write_text(
            json.dumps({"browser": config | {"contextOptions": {"viewport": SIZE}}})
        )
        program = installed / "mcp/node_modules/@playwright/mcp/cli.js"
        super().__init__(["node", program, "--config", "config.json", *options], folder)
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method, **params):
        self.send(
            {"jsonrpc": "2.0", "id": (number := next(self.numbers)), "method": method, "params": params}
        )
        while (message := self.receive()).get("id") != number or "method" in message:
            pass
        return message.get("result") or sys.exit(f"{self.name}: {message}")

    def tool(self, name, **arguments):
        started = time.perf_counter()
        result = self.request("tools/call", name=f"browser_{name}", arguments=arguments)
        seconds = time.perf_counter() - started
        text = "\n".join(part.get("text", "") for part in result["content"])
        if "Modal state" in text:  # it takes no other command until this is answered
            self.request("tools/call", name="browser_handle_dialog", arguments={"accept": False})
        return Reply(bool(result.get("isError")), bool(self.WARNING.search(text)), text, seconds)

    def open(self, url):
        return self.tool("navigate", url=url)

    def act(self, target, text=None, downloads=False):
        if not (found := re.search(rf'"{target}".*?\[ref=(\w+)\]', self.tool("snapshot").text)):
            return Reply(True, False, "not in its snapshot", 0)
        element = {"element": target, "target": found[1]}
        return self.tool("click", **element) if text is None else self.tool("type", **element, text=text)


class BrowserUse(Peer):
    name = "browser-use"
    WARNING = re.compile("⚠|not available|warning|failed", re.IGNORECASE)

    def __init__(self, installed, folder, browser):
        options = {
            "executable_path": browser,
            "headless": True,
            "args": SWITCHES,
            "chromium_sandbox": not is_root(),
            "viewport": SIZE,
            "user_data_dir": str(folder / "profile"),
            "downloads_path": str(folder / "downloads"),
        }
        worker = Path(__file__).with_name("browser_use_worker.py")
        super().__init__(
            [installed / "browser-use/bin/python", "-P", worker, json.dumps(options)],
            folder,
            ANONYMIZED_TELEMETRY="false",
            BROWSER_USE_CLOUD_SYNC="false",
            BROWSER_USE_CONFIG_DIR=str(folder / "config"),
            BROWSER_USE_DISABLE_EXTENSIONS="1",
            BROWSER_USE_VERSION_CHECK="false",
        )

    def tool(self, action, **params):
        self.send({"action": action, **params})
        reply = self.receive()
        return Reply(warned=bool(self.WARNING.search(reply["text"])), **reply)

    def open(self, url):
        return self.tool("navigate", url=url)

    def act(self, target, text=None, downloads=False):
        return (
            self.tool("click", target=target)
            if text is None
            else self.tool("input", target=target, text=text)
        )
