"""Writes the example portfolio: invented clients, with one duplicate, one correction and one bad row.

Run it with `uv run python examples/generate.py`. The seed is fixed, so the files come out the same.
"""

import json
import random
from pathlib import Path

from stdnum.br import cpf

HERE = Path(__file__).parent
SHOPS = ["Padaria Pão da Serra", "Farmácia Saúde", "Posto Três Irmãos", "Mercado Boa Safra", "Açaí da Praça"]
COMPANY = "12.ABC.345/01DE-35"


def invent_cpf(rng):
    stem = f"{rng.randrange(10**9):09}"
    return cpf.format(next(f"{stem}{end:02}" for end in range(100) if cpf.is_valid(f"{stem}{end:02}")))


def reais(cents):
    return f"R$ {cents // 100:,}".replace(",", ".") + f",{cents % 100:02}"


def card_rows(rng, clients):
    """A card processor's export, as a spreadsheet in Brazil saves it."""
    rows = [
        (1, 8, client, "Alteração de limite", reais(rng.randrange(20, 80) * 10_000), "") for client in clients
    ]
    for client in clients * 4:
        purchase = "Compra", reais(rng.randrange(1_500, 150_000)), rng.choice(SHOPS)
        rows.append((rng.randint(2, 28), rng.randint(8, 21), client, *purchase))
    rows.append((29, 6, clients[1], "Anuidade", reais(2_990), "Anuidade de novembro"))
    rows.append((29, 6, clients[2], "Juros", reais(8_417), "Rotativo de outubro"))
    lines = [f"{row[2]};{row[0]:02}/11/2025 {row[1]:02}:15;{';'.join(row[3:])}" for row in sorted(rows)]
    lines.insert(12, lines[11])  # the duplicate
    lines.insert(20, f"{clients[3]};31/11/2025 12:40;Compra;{reais(5_890)};{SHOPS[0]}")  # the bad row
    return ["Cartões: movimento de novembro de 2025", "", "CPF/CNPJ;Data;Tipo;Valor;Descrição", *lines]


def payment_rows(rng, clients):
    """A payment provider's feed, with its own field names."""
    rows = [
        {
            "id": f"pix-{number:04}",
            "pagador": {"documento": client},
            "pago_em": f"2025-12-0{number}T10:00:00-03:00",
            "valor": f"{rng.randrange(300, 900)}.{rng.randrange(100):02}",
            "situacao": "liquidado",
            "updated_at": f"2025-12-0{number}T13:05:00Z",
        }
        for number, client in enumerate(clients, 1)
    ]
    rows[0]["valor"], rows[-1]["situacao"] = "100.00", "agendado"
    rows.append(rows[0] | {"valor": "110.00", "updated_at": "2025-12-08T09:00:00Z"})  # the correction
    return [json.dumps(row) for row in rows]


if __name__ == "__main__":
    rng = random.Random(2025)
    clients = [COMPANY, "012.345.678-90", *(invent_cpf(rng) for _ in range(4))]
    for name, lines in (
        ("cartao.csv", card_rows(rng, clients)),
        ("pagamentos.jsonl", payment_rows(rng, clients)),
    ):
        (HERE / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
