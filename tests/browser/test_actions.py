"""How targets are found and effects are judged. The executors share this, so one of them is enough."""

import pytest

from tests.support.browser import html, step
from tests.support.servers import DROP, Response

QUICK = {"timeout": 500}


def codes(result):
    return {finding.code for finding in result.results[-1].verification.findings}


@pytest.mark.parametrize(
    ("page", "target"),
    [
        ("<h1>Login</h1><button id=it>Login</button>", "Login"),
        ("<button>ok</button><button id=it>OK</button>", "OK"),
        ("<button id=it>Próximo &raquo;</button>", "proximo"),
        ("<button hidden>Go</button><button id=it><b>Go</b></button>", "Go"),
        ("<button id=it aria-label=Close>x</button>", "the Close button"),
        ("<input><input id=it><input>", "the second field"),
        ("<label for=it>E-mail address: *</label><input id=it>", "email address"),
        (
            "<table><tr><td>Ana<td><button>Edit</button><tr><td>Bia<td><button id=it>Edit</button></table>",
            {"name": "Edit", "near": "Bia"},
        ),
        (
            "<button>Save</button><dialog id=d><button id=it>Save</button></dialog><script>d.showModal()</script>",
            "Save",
        ),
        (
            "<script>setTimeout(() => document.body.innerHTML = '<button id=it>Late</button>', 400)</script><p>",
            "Late",
        ),
    ],
)
def test_a_target_is_found_as_a_person_would(surfer, page, target):
    spy = "<script>onclick = (e) => document.title = e.target.closest('#it') ? 'hit' : 'miss'</script>"
    assert surfer.on(spy + page, step("CLICK", "Title is 'hit'", target=target)).status == "verified"


@pytest.mark.parametrize(
    ("handler", "status", "code"),
    [
        ("out.hidden = false", "verified", "text_appeared"),
        ("row.remove()", "verified", "page_changed"),
        ("this.ariaPressed = true", "verified", "page_changed"),
        ("history.pushState(0, '', '/next')", "verified", "url_changed"),
        ("setTimeout(() => out.hidden = false, 1700)", "verified", "text_appeared"),
        (
            "const c = new MessageChannel(); c.port1.onmessage = () => row.append('+'); c.port2.postMessage(0)",
            "verified",
            "text_appeared",
        ),
        ("row.textContent = row.textContent", "unverified", "no_effect"),
        ("this.append(document.createElement('span')); this.style.color = 'red'", "unverified", "no_effect"),
        ("location.hash = ''", "unverified", "no_effect"),
        ("undefinedFunction()", "unverified", "no_effect"),
        ("row.textContent = 'Não foi possível salvar'", "unverified", "error_shown"),
        ("row.innerHTML = '<p class=error>Too late</p>'", "unverified", "error_shown"),
        ("alert('Erro ao salvar')", "unverified", "error_shown"),
        ("fetch('/refuses', {method: 'POST'}); out.hidden = false", "unverified", "request_refused"),
        ("fetch('/drops', {method: 'POST'}); out.hidden = false", "unverified", "request_broken"),
        (
            "crypto.subtle.digest('SHA-1', new Uint8Array()).then(() => fetch('/no', {method: 'PUT'})); out.hidden = false",
            "unverified",
            "request_failed",
        ),
        (
            "fetch('/ok').then((r) => r.json()).then(() => fetch('/no')); out.hidden = false",
            "unverified",
            "request_failed",
        ),
    ],
)
def test_a_click_is_judged_by_what_it_caused(surfer, site, handler, status, code):
    site.pages |= {
        "/ok": {},
        "/drops": DROP,
        "/refuses": Response({"success": False}, headers={"Content-Type": "application/json"}),
    }
    done = surfer.on(
        f'<button onclick="{handler}">Go</button><p id=out hidden>Saved</p><p id=row>Row</p>',
        step("CLICK", target="Go"),
    )
    assert (done.status, code in codes(done)) == (status, True), done.report


@pytest.mark.parametrize(
    ("answer", "field", "status", "code"),
    [
        (Response(b"", 303, {"Location": "/"}), "", "verified", "page_loaded"),
        ("<form method=post action=/send><input name=a></form>", "", "unverified", "form_returned"),
        (
            "<p class=success>Sent</p><form method=post action=/send><input name=a></form>",
            "",
            "verified",
            "text_appeared",
        ),
        ("<ul class=errorlist><li>Taken</ul>", "", "unverified", "error_shown"),
        (html("Oops", 500), "", "unverified", "request_failed"),
        ("Sent", "required", "unverified", "form_invalid"),
    ],
)
def test_a_form_is_judged_by_its_answer(surfer, site, answer, field, status, code):
    site.pages["/send"] = answer
    done = surfer.on(
        f"<form method=post action=/send><input name=a {field}><button>Send</button></form>",
        step("CLICK", target="Send"),
    )
    assert (done.status, code in codes(done)) == (status, True), done.report


@pytest.mark.parametrize(
    ("criterion", "code"),
    [
        ("Title is 'Home'", "no_effect"),
        ("Title is 'Other'", "criterion_failed"),
        ("It looks right", "criterion_unknown"),
        ("Element '##' does not exist", "criterion_unknown"),
    ],
)
def test_a_criterion_that_held_before_or_cannot_be_read_verifies_nothing(surfer, criterion, code):
    done = surfer.on("<title>Home</title><button>Go</button>", step("CLICK", criterion, target="Go", **QUICK))
    assert (done.status, code in codes(done)) == ("unverified", True)


@pytest.mark.parametrize(
    ("page", "action", "code"),
    [
        ("<button disabled>Go</button>", step("CLICK", target="Go", **QUICK), "disabled"),
        ("<button hidden>Go</button>", step("CLICK", target="Go", **QUICK), "hidden"),
        ("<input readonly>", step("TYPE", text="x", **QUICK), "read_only"),
        ("<input type=date>", step("TYPE", text="31/02/2026"), "bad_value"),
        ("<select><option>A</select>", step("SELECT", selector="select", value="B", **QUICK), "no_option"),
        ("<p>x", step("CLICK", selector="p >"), "bad_selector"),
        ("<p>x", step("SWITCH_TAB", tab=2, **QUICK), "no_tab"),
        ("<p>x", step("WAIT", text="never", **QUICK), "criterion_failed"),
        ("<p>x", step("SCROLL", direction="down"), "did_not_scroll"),
        ("<a href=#>x</a>", step("DOWNLOAD", target="x", **QUICK), "no_download"),
        ("<input type=checkbox onclick='return false'>", step("CHECK", selector="input"), "not_checked"),
    ],
)
def test_what_cannot_be_done_says_why(surfer, page, action, code):
    done = surfer.on(page, action)
    assert (done.status != "verified", code in codes(done)) == (True, True), done.report


def test_a_drawn_list_is_opened_and_its_choice_read_back(surfer):
    page = """<div role=combobox aria-label=Bank id=box onclick="list.hidden = false">Choose</div>
    <ul id=list hidden onclick="box.textContent = event.target.textContent; this.hidden = true"><li role=option>Itaú<li role=option>Inter</ul>"""
    assert "choice_confirmed" in codes(surfer.on(page, step("SELECT", target="Bank", value="Inter")))


def test_what_one_step_reads_a_later_one_can_type(surfer):
    done = surfer.on(
        "<b>X-42</b><input>",
        step("EXTRACT", selector="b", saveAs="code"),
        step("TYPE", text="#{{value:code}}"),
    )
    assert done.results[1].result["value"] == "#X-42"
