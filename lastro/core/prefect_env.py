"""The environment that Prefect runs in. Prefect reads it when it is first imported."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lastro.core import serving
from lastro.core.settings import Settings, load, variable, write_private

_DEFAULTS = {
    # No telemetry.
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    # A temporary server's first start runs migrations, and can outlast the default 20 s.
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}
# Stored one at a time, a burst of events would stall the next flow for seconds, and those still queued
# when a temporary server stops would be lost. What is left of a batch is stored.
_IN_BATCHES = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "2",
}


def service_in_use(settings: Settings) -> serving.Serving | None:
    """The running `lastro serve`, unless the user names another Prefect server than its own."""
    found, named = serving.find(settings), variable("PREFECT_API_URL")
    return found if found and (not named or named.rstrip("/") == found.prefect_api_url) else None


def configure(*, has_server: bool) -> None:
    """Turns telemetry off and keeps Prefect's data in `LASTRO_HOME`. The user's own variables win.

    The server is that of a running `lastro serve`, else a temporary one.
    A process that already `has_server`, such as Prefect's own CLI, keeps its home and its profile.
    """
    defaults = dict(_DEFAULTS)
    if not has_server:
        settings = load(Settings)
        defaults |= _IN_BATCHES
        defaults["PREFECT_HOME"] = str(settings.folder("prefect"))
        if service := service_in_use(settings):
            defaults["PREFECT_API_URL"] = service.prefect_api_url
            if service.prefect_auth:
                defaults["PREFECT_API_AUTH_STRING"] = service.prefect_auth
        elif not any(map(variable, ("PREFECT_API_URL", "PREFECT_API_KEY"))):  # a password would hide a key
            defaults["PREFECT_SERVER_API_AUTH_STRING"] = defaults["PREFECT_API_AUTH_STRING"] = password()
    for name, value in defaults.items():
        os.environ[name] = variable(name) or value


def password() -> str:
    """For a temporary server, which would hand out block secrets to whoever asks."""
    given = variable("PREFECT_SERVER_API_AUTH_STRING") or variable("PREFECT_API_AUTH_STRING")
    return given or f"lastro:{secrets.token_hex(16)}"


@contextmanager
def without_tls() -> Iterator[None]:
    """For a command whose server is on loopback. Prefect must read its settings inside the block.

    Each of its clients would parse every certificate authority, in 45 ms, and its import does so twice for
    the `Webhook` block, which no command calls. It accepts no empty list, so it gets the first one alone.
    """
    import certifi

    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----")
    path, content = load(Settings).folder("prefect") / "no-tls.pem", f"{first}{end}\n".encode()
    before = {name: os.environ.get(name) for name in ("SSL_CERT_FILE", "PREFECT_API_SSL_CERT_FILE")}
    with suppress(OSError):
        if not path.exists() or path.read_bytes() != content:
            write_private(path, content)
        os.environ.update(dict.fromkeys(before, str(path)))
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
