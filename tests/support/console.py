"""The console in a real Chromium. Whatever a test does, the page may neither fail nor call another host."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from lastro.browser import installed
from tests.support.api import TOKEN

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}
MARKUP = '<img src=x onerror="document.title=1"><b>Zé</b>'
_PATIENCE = 90_000
_PAST_THE_EDGE = """() => [document.documentElement, ...document.querySelectorAll("dialog, .log")]
    .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.tagName)"""


class Console:
    """`refused` has the status of each failed request. A test that causes one says so with `forgive`."""

    def __init__(self, page, url, token=TOKEN):
        self.page, self.url, self.token = page, url, token
        self.errors, self.refused, self.requested = [], [], []
        page.set_default_timeout(_PATIENCE)
        self._listeners = {
            "pageerror": lambda error: self.errors.append(error.stack),
            "console": lambda message: self._logged(message),
            "request": lambda request: self.requested.append(request.url),
            "response": lambda reply: reply.ok or self.refused.append(reply.status),
        }
        for name, listener in self._listeners.items():
            page.on(name, listener)

    def leave(self):
        """Puts the tab back as it was, since a new one costs more than most tests."""
        for name, listener in self._listeners.items():
            self.page.remove_listener(name, listener)
        self.page.evaluate("location.origin === 'null' || sessionStorage.clear()")
        self.page.goto("about:blank")
        self.page.context.set_offline(False)
        self.page.set_viewport_size(DESKTOP)

    def _logged(self, message):
        if message.type in ("error", "warning") and not message.text.startswith("Failed to load resource"):
            self.errors.append(message.text)

    def forgive(self, *statuses):
        assert set(self.refused) == set(statuses)
        self.refused.clear()

    def open(self, name="credito"):
        self.page.goto(f"{self.url}/#/{name}")
        self.sign_in(self.token)
        expect(self.page.get_by_role("navigation")).to_be_visible()
        return self

    def sign_in(self, token):
        self.page.get_by_label("Token da API").fill(token)
        self.page.keyboard.press("Enter")

    def go(self, name):
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog").last

    def tile(self, label, within=None):
        named = self.page.get_by_text(label, exact=True)
        return (within or self.page.locator(".tiles")).locator(".stat", has=named).locator(".value")

    def upload(self, *paths, source=""):
        self.card("Atualizar a carteira").get_by_label("Fonte").fill(source)
        self.page.get_by_label("Arquivos de eventos").set_input_files(
            [Path(path).resolve() for path in paths]
        )

    def drop(self, *names):
        dragged = """(files) => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }"""
        transfer = self.page.evaluate_handle(dragged, [[name, [*Path(name).read_bytes()]] for name in names])
        self.page.get_by_text("Solte ou escolha arquivos").dispatch_event("drop", {"dataTransfer": transfer})

    def ended(self, title, state="Concluída"):
        """The view of the run that has this title, once it is over."""
        card = self.card("Atualizar a carteira")
        expect(card.get_by_role("heading", name=title).first).to_be_visible()
        expect(card.locator(".run .badge")).to_have_text(state)
        return card.locator(".run")

    def say(self, text):
        """Sends a message, and gives its reply."""
        count = self.page.locator(".turn").count()
        self.page.get_by_label("Mensagem", exact=True).fill(text)
        self.page.keyboard.press("Enter")
        return self.reply(count)

    def reply(self, index):
        reply = self.page.locator(".turn .reply").nth(index)
        expect(reply).to_be_visible()
        expect(reply.get_by_text("Trabalhando…")).to_have_count(0)
        return reply

    def settle(self):
        expect(self.page.locator(".working:visible")).to_have_count(0)

    def fits(self):
        self.settle()
        assert self.page.evaluate(_PAST_THE_EDGE) == []

    def check(self):
        ours = (f"{self.url}/", f"blob:{self.url}/")
        assert [url for url in self.requested if not url.startswith(ours)] == []
        assert (self.errors, self.refused) == ([], [])
        assert self.page.locator("b, [onerror]").count() == 0


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def expect_rows(table, *rows):
    """Each row of the body and the foot, as its cells' texts joined by spaces."""
    expect(table.locator("tbody tr, tfoot tr")).to_have_text(list(rows), use_inner_text=True)


@contextmanager
def chromium_for_the_console():
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed.find(None))
        try:
            yield browser
        finally:
            browser.close()
            expect.set_options(timeout=None)


@pytest.fixture(scope="module", name="tab")
def _tab(installed_chromium):
    """Not for the session, since Playwright holds this thread's event loop while it is open."""
    with chromium_for_the_console() as browser:
        yield browser.new_page(viewport=DESKTOP, reduced_motion="reduce")


@pytest.fixture(name="console")
def _console(tab, api):
    console = Console(tab, api.url)
    yield console
    try:
        console.check()
    finally:
        console.leave()
