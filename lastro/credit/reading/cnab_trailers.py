"""Compares a CNAB return with the counts and totals in its trailers."""

from collections import Counter
from collections.abc import Iterator

from lastro.credit.parsing.checks import money
from lastro.credit.reading.cnab_layouts import Fields
from lastro.credit.reading.cnab_records import TRAILER, Record

SEQUENCE = (395, 400)


class Counts:
    """Of one return. A lot's totals in money are the whole portfolio's, so no file can confirm them."""

    def __init__(self, fields: Fields, width: int) -> None:
        self._fields, self._width = fields, width
        self._seen: Counter[str] = Counter()

    def add_title(self, title: Record, *, settled: bool) -> None:
        face, paid = (title.number(span) or 0 for span in (self._fields.face_value, self._fields.paid))
        self._seen.update(titles=1, face=face)
        groups = ["settled"] * settled + ["normal"] * (title.at(self._fields.occurrence) == "06")
        for group in groups:
            self._seen.update({group: 1, f"{group} face": face, f"{group} paid": paid})

    def mismatches(self, record: Record) -> Iterator[str]:
        """Takes every record in turn. Banks differ in what a figure includes, so it has a few readings."""
        seen, fields = self._seen, self._fields
        if self._width == 240 and record.kind == "1":
            seen["lots"], seen["in lot"] = seen["lots"] + 1, 0
        seen.update(("records", "in lot"))
        if self._width == 240:
            stated = {
                "5": [("registros no lote", (18, 23), [seen["in lot"], seen["in lot"] - 2])],
                TRAILER: [("lotes", (18, 23), [seen["lots"]]), ("registros", (24, 29), [seen["records"]])],
            }.get(record.kind, [])
        elif record.kind == TRAILER:
            sums = [seen[f"{group} {value}"] for group in ("settled", "normal") for value in ("paid", "face")]
            stated = [
                (what, span, readings)
                for what, span, readings in (
                    ("registros", SEQUENCE, [seen["records"]]),
                    ("títulos", fields.details, [seen["titles"], seen["records"] - 2]),
                    ("em títulos", fields.face_total, [seen["face"]]),
                    ("liquidações", fields.settled, [seen["settled"], seen["normal"]]),
                    ("em liquidações", fields.settled_total, sums),
                )
                if span
            ]
        else:
            return
        for what, span, readings in stated:
            if (figure := record.number(span)) and figure not in readings:
                show = money if what.startswith("em ") else str
                said = f"{show(figure)} {what}"
                yield f"o trailer da linha {record.line} declara {said}, e o arquivo tem {show(readings[0])}"
