"""Seeded credit events: a reference, a time of day and a valid CPF on each, and ten events a client."""

import random
from datetime import UTC, datetime, timedelta

from stdnum.br import cpf

SIGNS = {"compra": 1, "pagamento": -1, "juros": 1, "tarifa": 1, "estorno": -1}
START = datetime(2025, 1, 1, tzinfo=UTC)


def write_csv(path, count):
    """Returns what the balances must add up to, in cents."""
    rng = random.Random(count)
    stems = (f"{stem:09}" for stem in rng.sample(range(10**6, 111_111_111), count // 10))
    clients = [stem + cpf._calc_check_digits(stem) for stem in stems]
    total = 0
    with path.open("w") as file:
        file.write("referencia_externa,identificador_cliente,data_evento,tipo_evento,valor_evento\n")
        for number in range(count):
            (kind,), cents = rng.choices(list(SIGNS), [60, 25, 5, 5, 5]), rng.randrange(100, 500_000)
            amount = f"{cents // 100}.{cents % 100:02}"
            date = START + timedelta(seconds=number * 25_000_000 // count)
            file.write(f"E{number:09},{rng.choice(clients)},{date:%Y-%m-%dT%H:%M:%SZ},{kind},{amount}\n")
            total += SIGNS[kind] * cents
    return total
