"""How every executor starts its Chromium."""

import os

from lastro.browser import installed
from lastro.browser.executors.driver import VIEWPORT, StartError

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
    if found := installed.find(configured) or (not configured and bundled and installed.find(bundled)):
        return found
    raise StartError(installed.why_none(configured))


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
