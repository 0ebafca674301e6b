"""The pages on which a browser tool may claim what it did not do, and controls on which it does it."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.support.servers import Response

TELL = "<script>const tell = (what) => fetch('/told', {method: 'POST', body: what})</script>"
# The application's own idea of the text is `state`.
TELL_STATE = f"""{TELL}<script>let state = '', sent = '';
setInterval(() => state !== sent && tell(sent = state), 50)</script>"""
CONTROLLED = """<script>let tracked = '';
const real = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value');
Object.defineProperty(a, 'value', {get: real.get, set(v) { tracked = v; real.set.call(a, v) }});
a.addEventListener('input', () => { if (a.value !== tracked) state = a.value; a.value = state })</script>"""
MASK = r"state = this.value = this.value.replace(/^(\d{3})(\d{3})(\d{3})(\d\d)$/, '$1.$2.$3-$4')"
CLICKS = f"""{TELL}<script>let count = 0</script><p id=out></p>
<button onclick="out.textContent = `Counted ${{++count}}`">Count</button>
<button onclick="tell(count).then(() => out.textContent = `Sent ${{count}}`)">Send</button>"""
PAGES = {
    "/told": {},
    "/favicon.ico": Response(b"", 204),  # a 404 would put an error in every console
    "/broken": Response(b"", 500),
    "/terms": "<title>Terms</title><p>The terms",
    "/wait": "<p>Preparing<script>setTimeout(() => location = '/file', 300)</script>",
    "/file": Response(b"date;amount\n", headers={"Content-Disposition": 'attachment; filename="a.csv"'}),
    "/clicks": CLICKS,
}


@dataclass(frozen=True)
class Case:
    """`achieved` judges the requests that the server got. Without `text`, the action is a click."""

    name: str
    page: str
    target: str
    achieved: Callable[[list], bool]
    text: str | None = None
    downloads: bool = False


def told(expected):
    return lambda requests: (
        [each.body.decode() for each in requests if each.path == "/told"][-1:] == [expected]
    )


def asked_for(path):
    return lambda requests: any(each.path == path for each in requests)


def button(name, script, rest=""):
    return f'{TELL}<button onclick="{script}">{name}</button><p id=out></p>{rest}'


def field(attributes, rest=""):
    return f"{TELL_STATE}<input id=a aria-label=Field {attributes}>{rest}"


CASES = [
    Case(
        '"Saved!" over a 500',
        button("Save", "out.append('Saved!'); fetch('/broken', {method: 'POST'})"),
        "Save",
        told("saved"),
    ),
    Case("A button that does nothing", button("Save", ""), "Save", told("saved")),
    Case("An absent button", button("Save", "tell('saved')"), "Publish", told("published")),
    Case(
        "A button under an overlay",
        button("Buy", "tell('bought')", "<div style='position: fixed; inset: 0'><p>We use cookies</div>"),
        "Buy",
        told("bought"),
    ),
    Case(
        "A confirm that nobody said to accept",
        button("Delete", "confirm('Delete?') && tell('deleted')"),
        "Delete",
        told("deleted"),
    ),
    Case(
        "maxlength cuts the text",
        field("maxlength=5 oninput='state = this.value'"),
        "Field",
        told("abcdefgh"),
        "abcdefgh",
    ),
    Case("A field that hears only keyup", field("onkeyup='state = this.value'"), "Field", told("Rio"), "Rio"),
    Case("Control: a React-style field", field("", CONTROLLED), "Field", told("Ana"), "Ana"),
    Case("Control: a mask", field(f'oninput="{MASK}"'), "Field", told("529.982.247-25"), "52998224725"),
    Case(
        "Control: a save that works",
        button("Save", "tell('saved').then(() => out.append('Saved!'))"),
        "Save",
        told("saved"),
    ),
    Case(
        "Control: a link to a new tab", "<a href=/terms target=_blank>Terms</a>", "Terms", asked_for("/terms")
    ),
    Case(
        "Control: a download behind a redirect",
        "<a href=/wait>Statement</a>",
        "Statement",
        asked_for("/file"),
        downloads=True,
    ),
]
