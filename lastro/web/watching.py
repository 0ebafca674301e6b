"""The service's watch for alerts."""

import logging

from flows import monitoring
from lastro.core.errors import BusyError, LastroError
from lastro.web.service import Service

SECONDS_BETWEEN_CHECKS = 60
_log = logging.getLogger("lastro.web")


def watch(service: Service, seconds: float = SECONDS_BETWEEN_CHECKS) -> None:
    """Blocks until the service stops."""
    while not service.jobs.stopping.is_set():
        try:
            monitoring.check(service.settings, _log, wait=0)
        except BusyError:
            _log.debug("Another process is checking the alerts")
        except Exception as error:
            reason = error if isinstance(error, LastroError) else type(error).__name__
            _log.warning("The check for alerts failed, and will be repeated: %s", reason)
        service.jobs.stopping.wait(seconds)
