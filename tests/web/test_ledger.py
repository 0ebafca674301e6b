from tests.support.api import api_on_loopback
from tests.support.ledger import Chat


def test_a_users_entries_by_month_and_as_a_file(new_store):
    new_store()
    Chat().results("uber 20", "padaria 8 em 28/02")
    with api_on_loopback() as api:
        listed = api.get("/api/ledger/entries", userId="ana", mes="2026-02").json()
        file = api.get("/api/ledger/export", userId="ana", format="ofx")
        wrong = api.get("/api/ledger/entries", userId="ana", mes="2026-13").json()
    assert ([entry["categoria"] for entry in listed], wrong["campo"]) == (["Alimentação"], "mes")
    assert ("<BALAMT>-28.00" in file.text, "lancamentos.ofx" in file.headers["Content-Disposition"]) == (
        True,
        True,
    )
