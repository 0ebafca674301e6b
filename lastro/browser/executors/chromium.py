"""Finds a Chromium, and says how to start it."""

import os
import shutil
from pathlib import Path

from lastro.browser.executors.driver import VIEWPORT, StartError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
)


def find_browser(configured: str | None, bundled: str | None = None) -> str:
    """The configured one, else Playwright's own, else one that is installed."""
    if configured:
        if found := shutil.which(Path(configured).expanduser()):
            return found
        raise StartError(f"LASTRO_BROWSER_PATH: {configured} is not a program")
    if found := next(filter(None, map(shutil.which, filter(None, (bundled, *_NAMES, *_PLACES)))), None):
        return found
    raise StartError("no Chromium was found; run `lastro browser install`, or set LASTRO_BROWSER_PATH")


def is_root() -> bool:
    """Chromium's sandbox does not start as root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def arguments(proxy_port: int) -> list[str]:
    """Every connection goes through the guard's proxy: to loopback too, and none by QUIC or WebRTC."""
    return [
        *_QUIET,
        f"--proxy-server=socks5://127.0.0.1:{proxy_port}",
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-quic",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        f"--window-size={VIEWPORT[0]},{VIEWPORT[1]}",
    ]
