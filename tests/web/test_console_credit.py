"""The console's credit page, in Chromium."""

from decimal import Decimal

from playwright.sync_api import expect

from tests.support.console import MARKUP, PHONE, _console, _tab, button, expect_rows  # noqa: F401
from tests.support.office import ANA, BIA, file_source, row


def test_an_upload_is_reconciled_and_its_rejected_row_is_fixed(prefect, desk, console):
    twice = row("1234.56", data="2025-12-01 10:00")
    path = desk.write("loja.csv", twice, twice, row("70.00", data="2025-11-31 10:00", cpf=BIA))
    console.open().upload(path, source="loja")
    run = console.ended("loja.csv", "Com falhas")
    expect(run.locator(".stages .done")).to_have_count(7)
    expect_rows(
        run.get_by_role("table", name="Conciliação de loja"),
        "Aplicados mudaram um registro 1 R$ 1.234,56",
        "Duplicados já eram conhecidos 1 R$ 1.234,56",
        "Rejeitados não puderam ser lidos 1 R$ 70,00",
        "Lidos 3 R$ 2.539,12",
    )
    expect(console.tile("Saldo devedor")).to_have_text("R$ 1.234,56")
    expect(console.card("Pendências")).to_contain_text("loja · loja.csv · linha 4")

    button(console.card("Pendências"), "Corrigir").click()
    expect(console.dialog.get_by_label("data", exact=True)).to_be_focused()
    expect(console.dialog.get_by_label("cpf", exact=True)).to_have_value("***.456.789-**")
    console.dialog.get_by_label("Seu nome").fill("Rita")
    console.dialog.get_by_label("Motivo da correção").fill("novembro tem 30 dias")
    console.dialog.get_by_label("data", exact=True).fill("2025-11-32 10:00")
    console.page.keyboard.press("Enter")
    expect(console.dialog.get_by_role("alert")).to_contain_text("2025-11-32")
    console.forgive(422)
    console.dialog.get_by_label("data", exact=True).fill("2025-11-30 10:00")
    console.page.keyboard.press("Enter")
    console.ended("Correção: loja")
    expect(console.card("Pendências")).to_contain_text("Nenhuma pendência")
    expect(console.tile("Saldo devedor")).to_have_text("R$ 1.304,56")
    assert desk.balances() == {ANA: Decimal("1234.56"), BIA: 70}


def test_a_client_is_found_and_their_balance_followed_by_keyboard(desk, console):
    paid = row("40.10", data="2025-12-05", tipo="pagamento")
    desk.write("a.csv", row(), paid, row("5.00", data="2025-12-09"), row(cpf=BIA))
    desk.run()
    page, clients = console.open().page, console.card("Clientes")
    expect(clients.get_by_role("rowheader")).to_have_text(["***.456.789-**", "***.982.247-**"])
    assert ANA not in page.content()
    page.get_by_label("Buscar cliente").fill("529.982.247-25")
    page.keyboard.press("Enter")
    expect(clients.get_by_role("rowheader")).to_have_text(["529.982.247-25"])
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(console.tile("Total pago", console.dialog)).to_have_text("R$ 40,10")
    readout, chart = console.dialog.locator(".readout"), console.dialog.get_by_role("group", name="Gráfico")
    expect(readout).to_have_text("R$ 64,90 em 09/12/2025")
    chart.press("ArrowLeft")
    expect(readout).to_have_text("R$ 59,90 em 05/12/2025")
    chart.press("Home")
    expect(readout).to_have_text("R$ 100,00 em 01/12/2025")
    page.keyboard.press("Escape")
    expect(button(clients, "529.982.247-25")).to_be_focused()
    assert not [url for url in console.requested if ANA in url.replace(".", "").replace("-", "")]


def test_markup_is_text_and_a_phone_holds_the_page(desk, console):
    huge = row("999999999999.99", cpf=MARKUP, descricao=MARKUP)
    desk.write("a.csv", huge, row(cpf=MARKUP, tipo=MARKUP))
    desk.run(file_source(name=MARKUP, tipo_identificador="livre"))
    console.page.set_viewport_size(PHONE)
    console.open()
    expect(console.card("Pendências")).to_contain_text(f"{MARKUP} · a.csv · linha 3")
    console.fits()
    button(console.card("Clientes"), MARKUP).click()
    expect(console.dialog.get_by_role("heading").first).to_have_text(f"Cliente {MARKUP}")
    expect(console.dialog.get_by_role("table")).to_contain_text(MARKUP)
    console.fits()


def test_a_held_file_is_replaced_and_a_rejected_row_discarded(prefect, desk, console):
    last = row("1.00", data="2025-12-03")
    desk.write("a.csv", row(), row("20.00", data="2025-12-02"), last)
    desk.run()
    desk.write("a.csv", row(), row("25.00", data="2025-12-02"), last)
    desk.write("b.csv", row("cem"))
    desk.run()
    pending = console.open().card("Pendências")
    button(pending.get_by_role("row", name="Rejeitado"), "Descartar").click()
    console.dialog.get_by_label("Motivo").fill("linha de teste")
    button(console.dialog, "Descartar").click()
    expect(pending.get_by_role("rowheader")).to_have_count(1)
    button(pending, "Liberar").click()
    console.dialog.get_by_label("Substituir").check()
    button(console.dialog, "Liberar").click()
    console.ended("Liberação")
    expect(console.tile("Saldo devedor")).to_have_text("R$ 126,00")
    assert desk.pending() == []
