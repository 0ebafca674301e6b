"""The audit trail as one HTML page, with its screenshots inside and no script."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path
from statistics import median

from data_contracts.base import iso
from data_contracts.browser import AuditRow, EvidenceFile
from lastro.browser.summary import data_url

_CUT_SHORT = ("interrupted", "browser_died", "browser_hung")
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lastro: browser audit trail</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse } th, td { padding: .2rem 1.2rem .2rem 0; text-align: left }
section { border-top: 1px solid #ccd; margin-top: 2rem } h2 { font-size: 1.15rem; margin-bottom: .2rem }
h2, p, figcaption { overflow-wrap: anywhere } h3 { font-size: 1rem; margin-bottom: 0 }
small, figcaption { color: #566; font-size: .8rem }
.verified { color: #0a6b34 } .unverified, .unknown { color: #8a5a00 }
.failed { color: #b3261e } figure { display: inline-block; width: min(100%, 26rem); margin: 0 1rem 1rem 0 }
img { width: 100%; border: 1px solid #ccd }
</style>
<h1>Browser audit trail</h1>"""


def state(row: AuditRow) -> str:
    """A step that was cut short is `unknown`, since "failed" would invite doing it again."""
    if row.verification and row.verification.verified:
        return "verified"
    if row.verification and any(finding.code in _CUT_SHORT for finding in row.verification.findings):
        return "unknown"
    return "unverified" if row.success else "failed"


def page(rows: Sequence[AuditRow]) -> str:
    runs: dict[str, list[AuditRow]] = defaultdict(list)
    for row in rows:
        runs[row.run_id].append(row)
    return "\n".join(
        [_HEAD, *_figures(rows), *(line for run in reversed(runs.values()) for line in _run(run))]
    )


def _figures(rows: Sequence[AuditRow]) -> Iterator[str]:
    yield "<table><tr><th>Action<th>Steps<th>Verified<th>Median time"
    for action in sorted({row.action for row in rows if row.action}):
        steps = [row for row in rows if row.action == action]
        share = sum(state(row) == "verified" for row in steps) / len(steps)
        took = median(row.execution_time or 0 for row in steps)
        yield f"<tr><td>{action}<td>{len(steps)}<td>{share:.0%}<td>{took:,.0f} ms"
    yield "</table>"


def _run(rows: Sequence[AuditRow]) -> Iterator[str]:
    first, status = rows[0], rows[0].status or "unfinished"
    yield f"<section><h2>{escape(first.user_message or 'A given plan')}</h2>"
    owner = escape(f"{first.user_id} · {first.session_id} · {iso(first.executed_at.replace(microsecond=0))}")
    yield f'<b class="{status}">{status}</b> <small>{owner}</small>'
    for row in rows:
        if not row.verification:
            yield f"<p>{escape(row.executor_response or '')}"
            continue
        yield f'<h3>{row.step}. {row.action}: <span class="{state(row)}">{state(row)}</span></h3>'
        yield f"<p>{escape(row.verification.evidence)}</p>"
        yield from map(_picture, row.files)
    yield "</section>"


def _picture(file: EvidenceFile) -> str:
    picture = "<p>This screenshot has expired.</p>"
    with suppress(OSError):
        intact = hashlib.sha256(Path(file.path).read_bytes()).hexdigest() == file.sha256
        picture = f'<img alt="The page {file.kind} the step" src="{data_url(file)}">'
        picture = picture if intact else '<p class="failed">This file no longer matches its hash.</p>'
    return f"<figure>{picture}<figcaption>{file.kind} · SHA-256 {escape(file.sha256)}</figcaption></figure>"
