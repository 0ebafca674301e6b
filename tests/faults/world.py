"""What the sources say, wave after wave, made from a seed."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

FILES, API, TABLE = SOURCES = ("arquivos", "api", "banco")
BEGINNING = datetime(2024, 1, 1, 15, tzinfo=UTC)
WAVE = timedelta(days=40)  # long enough for an unpaid instalment to change stage
_TYPES = {
    "compra": 6,
    "pagamento": 3,
    "vencimento": 3,
    "alteracao_limite": 3,
    "estorno": 1,
    "estorno_pagamento": 1,
    "juros": 1,
    "desconto": 1,
    "atraso": 1,
}
_SPOILT = {"valor": "muito", "tipo": "sorteio", "data": "ontem"}


@dataclass(frozen=True)
class Row:
    source: str
    wave: int
    reference: str
    client: str
    currency: str
    date: datetime
    type: str
    cents: int
    status: str
    updated_at: datetime
    spoilt: str = ""  # the column that cannot be read

    def cells(self):
        cells = {
            "referencia": self.reference,
            "cpf": self.client,
            "moeda": self.currency,
            "data": self.date.isoformat(),
            "tipo": self.type,
            "valor": f"{'-' * (self.cents < 0)}{abs(self.cents) // 100}.{abs(self.cents) % 100:02}",
            "status": self.status,
            "updated_at": self.updated_at.isoformat(),
        }
        return cells | ({self.spoilt: _SPOILT[self.spoilt]} if self.spoilt else {})


def end_of(wave):
    """The planned end of the runs that follow a wave, counted from 1."""
    return BEGINNING + wave * WAVE


def make_rows(chance, waves):
    clients = [_cpf(chance) for _ in range(chance.randint(3, 5))]
    rows = []
    for wave in range(1, waves + 1):
        for source in SOURCES:
            for _ in range(chance.randint(7, 10)):
                rows.append(_new_event(chance, source, wave, f"e{len(rows)}", clients))
            for _ in range(chance.randint(2, 4)):
                latest = {row.reference: row for row in rows if row.source == source}
                if open_ := [row for row in latest.values() if _may_change(row)]:
                    rows.append(_next_version(chance, chance.choice(open_), wave))
            sound = [row for row in rows if row.source == source and not row.spoilt]
            rows += [replace(row, wave=wave) for row in chance.sample(sound, chance.randint(0, 2))]
            if chance.random() < 0.5:
                row = _new_event(chance, source, wave, f"e{len(rows)}", clients)
                rows.append(replace(row, reference=f"e{len(rows)}", spoilt=chance.choice(list(_SPOILT))))
    return rows


def _new_event(chance, source, wave, reference, clients):
    (kind,) = chance.choices(list(_TYPES), list(_TYPES.values()))
    written = _between(chance, end_of(wave - 1), end_of(wave) - timedelta(hours=1))
    if chance.random() < 0.1:  # committed late, so only the look-back finds it
        written = _between(chance, end_of(wave - 1) - timedelta(hours=20), end_of(wave - 1))
    date = _between(chance, written, written + 2 * WAVE) if chance.random() < 0.12 else written
    cents = chance.randint(1, 900_000 if kind == "vencimento" else 300_000)
    row = Row(
        source=source,
        wave=wave,
        reference=reference,
        client=chance.choice(clients),
        currency="USD" if chance.random() < 0.1 else "BRL",
        date=date,
        type=kind,
        cents=-cents if kind == "compra" and chance.random() < 0.15 else cents,
        status="pendente" if chance.random() < 0.1 else "confirmado",
        updated_at=written,
    )
    return replace(row, reference="") if source == FILES and chance.random() < 0.2 else row


def _may_change(row):
    return row.reference and not row.spoilt and row.status != "cancelado" and row.type != "vencimento"


def _next_version(chance, row, wave):
    """A confirmation, a correction or a cancellation."""
    written = _between(chance, max(row.updated_at, end_of(wave - 1)), end_of(wave))
    row = replace(row, wave=wave, updated_at=written)
    if chance.random() < 0.3:
        return replace(row, status="cancelado")
    if row.status == "pendente":
        return replace(row, status="confirmado")
    return replace(row, cents=chance.randint(1, 300_000))


def _between(chance, start, end):
    """After `start`, and leaving room for a later one."""
    return start + timedelta(seconds=chance.randint(1, max(1, int((end - start).total_seconds() * 0.95))))


def _cpf(chance):
    digits = [chance.randint(0, 9) for _ in range(9)]
    for _ in range(2):
        digits.append(sum(digit * (len(digits) + 1 - at) for at, digit in enumerate(digits)) * 10 % 11 % 10)
    return "".join(map(str, digits))
