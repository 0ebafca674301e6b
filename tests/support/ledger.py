"""A user of the ledger, with no Prefect."""

import json
from dataclasses import dataclass

from lastro.core.settings import Settings, load
from lastro.ledger import reports, request, turn

NOW = "2026-03-18T12:00:00"  # a Wednesday


@dataclass
class Chat:
    user: str = "ana"
    session: str = "phone"

    def say(self, text, message_id=None, at=NOW, zone=None):
        settings, message = (
            load(Settings),
            request.message(text, self.user, self.session, message_id, at, zone),
        )
        return turn.record(settings, message, turn.hear(settings, message))

    def results(self, *texts):
        return [self.say(text).resultado for text in texts]

    def entries(self):
        return reports.entries(self.user)

    def booked(self, *fields):
        """Each entry's fields as text, joined by spaces."""
        fields = fields or ("valor", "categoria")
        return [" ".join(str(getattr(entry, name)) for name in fields) for entry in self.entries()]


def model_that_says(category):
    message = {"content": json.dumps({"categoria": category})}
    return lambda _: {"choices": [{"message": message, "finish_reason": "stop"}]}
