"""How every executor starts its Chromium."""

import os
from collections.abc import Sequence

from lastro.browser import installed
from lastro.browser.executors.driver import VIEWPORT, StartError

_QUIET = (
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--password-store=basic",
    "--use-mock-keychain",
)
_STEADY = (
    "--disable-back-forward-cache",  # a restored page would still be watching for its last action
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-popup-blocking",
    "--disable-renderer-backgrounding",
)
UNUSED_FEATURES = (
    "AutofillServerCommunication",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Translate",
    # Pages of Chromium's own interface, which it would load ahead for each window.
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
)


def find_browser(configured: str | None) -> str:
    if found := installed.find(configured):
        return found
    raise StartError(installed.why_none(configured))


def is_root() -> bool:
    """Chromium's sandbox does not start as root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def arguments(proxy_port: int, *, without_features: Sequence[str] = ()) -> list[str]:
    """Every connection goes through the guard's proxy: to loopback too, and none by QUIC or WebRTC."""
    return [
        *_QUIET,
        *_STEADY,
        *(["--no-sandbox"] if is_root() else []),
        f"--disable-features={','.join([*UNUSED_FEATURES, *without_features])}",
        f"--proxy-server=socks5://127.0.0.1:{proxy_port}",
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-quic",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        f"--window-size={VIEWPORT[0]},{VIEWPORT[1]}",
    ]
