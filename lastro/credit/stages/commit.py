"""Stage 6, first part: one transaction stores the events, the records, the queue and the checkpoints."""

from datetime import datetime

import sqlalchemy as sa

from lastro.credit.handoffs import Handoff
from lastro.credit.rules import checkpoints
from lastro.credit.rules import rejections as rejection_rules
from lastro.credit.run import Run
from lastro.credit.source import Read, Source
from lastro.credit.stages.posting import post
from lastro.credit.store import fixes, holds, reads, rejections, sources


def commit(run: Run, payloads: Handoff, replies: Handoff) -> None:
    with run.store.writing() as connection:
        post(connection, run, payloads, replies)
        reached = {source: _save_source(connection, run, source) for source in run.sources}
    for source, checkpoint in reached.items():
        source.checkpoint = checkpoint
    payloads.batches.clear()


def _save_source(connection: sa.Connection, run: Run, source: Source) -> datetime | None:
    request = run.request
    _save_copies(connection, source)  # before a new version of their original frees its kept rows
    for read in source.reads:
        window = None if read.unchanged else run.window
        if read.released:
            holds.close(connection, read.id, reads.APPLIED)
        elif read.hold or not (window or read.retaken):
            holds.supersede(connection, read, run.folder)
        if read.hold:
            holds.save(connection, read, run.number)
            continue
        _clear_rejections(connection, run, read)
        reads.save_applied(connection, read, run.number, window)
        rejections.save(connection, read)
        if run.correction:
            fixes.save(connection, run.correction.fix, run.correction.audit, read)
        if read.released and request.holds == "append":  # both readings stand, so neither is a conflict
            sources.forget_other_mappings(connection, read)
        if read.events.rows:
            sources.note_mapping(connection, read)
    rejections.forget_siblings(connection, source.id)
    holds.taken_back(connection, source.id, source.unchanged)
    _save_copies(connection, source)

    checkpoint = source.checkpoint
    if request.kind == "update":
        if source.read_began and not source.failures and not any(read.hold for read in source.reads):
            first = source.first_checkpoint if source.config.tipo_fonte == "api" else None
            checkpoint = checkpoints.advance(checkpoint, first, request.until, source.read_began)
        sources.finish(connection, source.id, checkpoint, source.failure)
    return checkpoint


def _save_copies(connection: sa.Connection, source: Source) -> None:
    contents = reads.known_contents(connection, source.id) if source.copies else {}
    for name, digest in source.copies.items():
        if digest in contents:
            reads.save_file(connection, source.id, name, contents[digest])


def _clear_rejections(connection: sa.Connection, run: Run, read: Read) -> None:
    if read.retaken:
        rejections.clear(connection, read.retaken)
        return
    previous = read.previous
    edited = read.edited or bool(previous and not previous.snapshot)
    for kept in rejections.readable_fields(connection, read.source, run.settings.batch_rows):
        cleared = (kept["name"] == read.name).to_numpy() & bool(read.digest)
        cleared &= rejection_rules.superseded(
            kept, read.first_date, read.last_date, same_text=read.same_text, edited=edited
        )
        for rows in read.events.frames() if not cleared.all() else ():
            cleared |= rejection_rules.brought_in(kept, rows[rows["fresh"]])
        rejections.clear(connection, kept.loc[cleared, "id"].tolist())
