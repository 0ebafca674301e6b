"""What fired, over many scenarios."""

from tests.faults.plan import KINDS, MOMENTS


def never_fired(outcomes):
    """The planned kinds that fired nowhere. Each moment of a kill counts as a kind."""

    def names(counts):
        return {f"{kind}:{moment}" if kind == "kill" else kind for each in counts for kind, moment in each}

    return sorted(names(o.planned for o in outcomes) - names(o.fired for o in outcomes))


def table(fired):
    """A Markdown table of the kinds that have moments, and a line of the others."""
    timed = [kind for kind, moments in KINDS.items() if len(moments) > 1]
    rows = [["Moment", *timed], ["---", *["--:"] * len(timed)]]
    for moment in MOMENTS:
        rows.append([moment, *(str(fired[kind, moment]) if moment in KINDS[kind] else "" for kind in timed)])
    rows.append(["all", *(str(sum(fired[kind, moment] for moment in MOMENTS)) for kind in timed)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"| {' | '.join(map(str.rjust, row, widths))} |" for row in rows]
    others = (f"{kind} {fired[kind, KINDS[kind][0]]}" for kind in KINDS if kind not in timed)
    return "\n".join([*lines, "", f"Receiver and source: {', '.join(others)}"])
