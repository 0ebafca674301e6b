"""The model planner."""

from lastro.browser.planner.model.permissions import ForbiddenError
from lastro.browser.planner.model.proposing import propose
from lastro.browser.planner.model.turn import Proposal

__all__ = ["ForbiddenError", "Proposal", "propose"]
