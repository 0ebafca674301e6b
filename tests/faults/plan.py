"""A scenario: its rows, its settings and its faults, all from one seed."""

from dataclasses import dataclass, replace
from random import Random

from tests.faults.world import Row, make_rows

STAGES = ("start", "plan", "collect", "normalise", "classify", "payloads", "send", "reconcile")
COMMIT = ("in-commit", "before-commit", "after-commit")
DELIVERY = ("before-request", "after-request", "before-ack")
MOMENTS = (*STAGES, *COMMIT, *DELIVERY)

RECEIVER = ("drop-before", "drop-after", "delay", "429", "5xx", "4xx")
SOURCE = ("page-cut", "page-5xx", "page-reset")
OVERLAP = ("same-source", "other-source", "deliverers")
# The moments at which each kind may strike. Those that share a moment strike in this order.
KINDS = {
    "restart": MOMENTS,
    "full-store": ("start", "plan", "payloads", *COMMIT, "after-request"),
    "full-staging": (*STAGES[:6], "in-commit", "after-request"),
    "same-source": MOMENTS[1:],
    "other-source": MOMENTS[1:],
    "deliverers": ("after-commit", *DELIVERY),
    "kill": MOMENTS,
    **dict.fromkeys(RECEIVER, ("request",)),
    **dict.fromkeys(SOURCE, ("page",)),
}
# Consecutive seeds take these in turn, so any 41 have them all. No moment means any.
LEADING = (
    *(("kill", moment) for moment in MOMENTS),
    *((kind, None) for kind in KINDS if kind != "kill"),
    *(("restart", moment) for moment in ("normalise", *COMMIT, "after-request", "before-ack")),
    *(("full-store", moment) for moment in ("in-commit", "after-request")),
    *((kind, None) for kind in ("full-staging", *OVERLAP)),
)
_PREFECT_EVERY = 25
_FATAL, _EARLY = ("kill", "restart", "full-store", "full-staging"), (*STAGES[:6], *COMMIT[:2])


@dataclass(frozen=True)
class Fault:
    kind: str
    moment: str
    depth: float  # how far into the moment, from 0 to 1
    lasting: bool  # until the run ends, so that no retry gets past it
    variant: int

    def __str__(self):
        return f"{self.kind}:{self.moment}"

    def choice(self, *options):
        return options[self.variant % len(options)]


@dataclass(frozen=True)
class Step:
    """One run, once the waves up to `wave` have arrived."""

    wave: int
    faults: tuple[Fault, ...] = ()


@dataclass(frozen=True)
class Scenario:
    seed: int
    rows: list[Row]
    steps: list[Step]
    last_wave: int
    prefect: bool
    reread: bool  # the audit also reads every row again, which costs as much as a run
    paging: str
    page_rows: int
    file_format: str
    growing_file: bool
    destination: dict
    settings: dict


def scenario(seed, faults=None, *, prefect=None):
    """`faults`, such as `["kill:plan", "restart+delay"]`, takes the place of the seed's own: one a run."""
    chance = Random(f"plan {seed}")
    if faults is None:
        steps = _steps(chance, *LEADING[seed % len(LEADING)])
    else:
        steps = list(_named_steps(chance, faults))
    chance = Random(f"world {seed}")
    last_wave = steps[-1].wave + (chance.random() < 0.3)
    return Scenario(
        seed=seed,
        steps=steps,
        last_wave=last_wave,
        prefect=seed % _PREFECT_EVERY == 0 if prefect is None else prefect,
        reread=seed % 4 == 0,
        paging=chance.choice(("links.next", "header", "cursor", "pagina", "offset")),
        page_rows=chance.randint(2, 3),
        file_format=chance.choice(("csv", "jsonl")),
        growing_file=chance.random() < 0.5,
        destination={
            "lote": chance.choice((None, None, 2, 50)),
            "concorrencia": chance.choice((1, 2, 8)),
            "chave": chance.choice(("uuid", "uuid", "composta")),
        },
        settings={
            "LASTRO_BATCH_ROWS": "24" if chance.random() < 0.08 else "100000",
            "LASTRO_LOCK_WAIT_SECONDS": chance.choice(("0", "120", "120")),
            "LASTRO_RETRY_ATTEMPTS": chance.choice(("2", "3")),
            "LASTRO_RETRY_WAIT_SECONDS": "0",
        },
        rows=make_rows(chance, last_wave),
    )


def _steps(chance, kind, moment):
    steps = [Step(1)] if chance.random() < 0.4 else []
    steps.append(Step(len(steps) + 1, _with_others(chance, _fault(chance, kind, moment))))
    while len(steps) < 4 and chance.random() < 0.35:  # the recovery is struck too
        fault = _fault(chance, *chance.choice(LEADING))
        steps.append(Step(steps[-1].wave + (chance.random() < 0.6), _with_others(chance, fault)))
    return steps


def _with_others(chance, first):
    faults = [first]
    while len(faults) < 3 and chance.random() < 0.35:
        kind, moment = chance.choice(LEADING)
        if first.moment in KINDS[kind] and chance.random() < 0.5:
            moment = first.moment
        if all(_family(kind) != _family(fault.kind) for fault in faults):
            faults.append(_fault(chance, kind, moment))
    return tuple(faults)


def _family(kind):
    return next((family for family in (RECEIVER, SOURCE, OVERLAP) if kind in family), kind)


def _named_steps(chance, runs):
    """Each run has new rows: those of a new wave, or those that a run that died early has left.

    What strikes at a request does so at the first, so that no fault keeps another from firing.
    """
    wave = 1
    for names in runs:
        faults = tuple(_fault(chance, *name.partition(":")[::2]) for name in names.split("+") if name)
        yield Step(wave, tuple(replace(f, depth=0) if f.moment.endswith("request") else f for f in faults))
        wave += not any(fault.kind in _FATAL and fault.moment in _EARLY for fault in faults)


def _fault(chance, kind, moment):
    if kind not in KINDS:
        raise ValueError(f"no fault is named {kind}; the kinds are {', '.join(KINDS)}")
    if moment and moment not in KINDS[kind]:
        raise ValueError(f"{kind} cannot strike at {moment}; its moments are {', '.join(KINDS[kind])}")
    moment = moment or chance.choice(KINDS[kind])
    return Fault(kind, moment, chance.random(), chance.random() < 0.6, chance.randrange(60))
