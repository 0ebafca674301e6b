"""The console routes."""

from lastro.web.jobs import Kind
from lastro.web.replies import new_router

router = new_router("")
KINDS: dict[str, Kind] = {}
