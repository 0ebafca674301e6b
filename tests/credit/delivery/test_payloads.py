"""The bodies and keys that a credit system receives."""

import io
import re
import uuid
from decimal import Decimal

import pandas as pd
import pytest

from data_contracts.credit import PayloadAtualizacao, PayloadsAtualizacao, RespostasApi
from lastro.credit import handoffs
from tests.support.office import ANA, BIA, row
from tests.support.servers import CreditSystem


@pytest.fixture
def system():
    return CreditSystem()


@pytest.fixture
def server(serve, system):
    return serve(system)


@pytest.fixture
def api(server):
    return {"tipo": "api", "url": server.url}


@pytest.mark.parametrize(("lote", "contract"), [(None, PayloadAtualizacao), (5, PayloadsAtualizacao)])
def test_a_body_fits_its_contract_with_exact_money(desk, server, api, lote, contract):
    desk.write("a.csv", row("123456789012345.67", moeda="USD"))
    desk.run(destino=api | {"lote": lote})
    (request,) = server.requests
    contract.model_validate_json(request.body)
    assert request.headers["content-type"] == "application/json"
    assert b'"moeda":"USD","campos_atualizados":{"saldo":123456789012345.67}' in request.body


def test_saldo_and_pagamento_are_differences_and_limite_is_a_value(desk, system, api):
    kinds = [
        ("100", "compra"),
        ("19.99", "pagamento"),
        ("500", "alteracao_limite"),
        ("800", "alteracao_limite"),
    ]
    desk.write(
        "a.csv", *(row(v, tipo=kind, data=f"2025-12-0{day}") for day, (v, kind) in enumerate(kinds, 1))
    )
    desk.run(destino=api)
    assert [payload["campos_atualizados"] for payload in system.payloads.values()] == [
        {"saldo": 100},
        {"saldo": Decimal("-19.99"), "pagamento": Decimal("19.99")},
        {"limite": 500},
        {"limite": 800},
    ]


@pytest.mark.parametrize("form", ["uuid", "composta"])
@pytest.mark.alternate_stores
def test_100_110_100_are_three_keys(office, system, api, form):
    for amount in ("100", "110", "100"):
        office.write("a.csv", row(amount, ref="1"))
        office.run(destino=api | {"chave": form})
    assert system.changes(ANA) == [100, 10, -10]


def test_a_key_is_a_uuid_that_needs_the_stores_secret(desk, system, api, tmp_path, monkeypatch):
    desk.write("a.csv", row())
    for home in ("one", "another"):
        monkeypatch.setenv("LASTRO_HOME", str(tmp_path / home))
        desk.run(destino=api)
    assert [uuid.UUID(key).version for key in system.payloads] == [4, 4]
    assert ANA not in "".join(system.payloads)


def test_a_composite_key_has_a_suffix_on_repeats_and_later_postings(office, system, api):
    for rows in (2, 3):
        office.write("a.csv", *[row()] * rows)
        office.run(destino=api | {"chave": "composta"})
    label = f"{ANA}_compra_2025-12-01T03:00:00Z_100.00_arquivos"
    assert list(system.payloads) == [label, f"{label}~2", f"{label}~3"]


def test_a_row_that_changes_no_record_is_not_sent(desk, system, api):
    desk.write("a.csv", row(ref="1"), row(ref="2", status="pendente"), row("x"))
    desk.run(destino=api)
    desk.write("b.csv", row(ref="1"))
    desk.run(destino=api)
    assert system.changes(ANA) == [100]


def test_a_dry_run_sends_nothing(desk, server, api):
    desk.write("a.csv", row())
    desk.run(destino=api, dry_run=True)
    assert server.requests == []


def test_a_destination_gets_only_what_is_posted_while_it_is_set(desk, system, api):
    desk.write("a.csv", row())
    desk.run()
    desk.write("b.csv", row(cpf=BIA))
    desk.run(destino=api)
    assert system.balances == {BIA: 100}


def test_a_reply_code_stays_a_whole_number_beside_a_request_that_got_none(tmp_path):
    replies, written = handoffs.Handoff(RespostasApi, handoffs.replies_view, tmp_path), io.BytesIO()
    texts = dict.fromkeys(("idempotency_key", "mensagem_resposta", "id_registro_credito_resultante"), "x")
    codes = pd.array([503, None], dtype="Int64")
    replies.add(pd.DataFrame({"codigo_resposta": codes, "status_execucao": "falha", **texts}))
    replies.write(written)
    assert re.findall(rb'"codigo_resposta": ?([^,]+)', written.getvalue()) == [b"503", b"null"]
