"""Verification criteria written as sentences."""

import re

from data_contracts.browser_plan import Criterion, Role, Target
from lastro.core.text import unaccented

_QUOTED = re.compile(r"""(?<!\w)['"“‘](.*)['"”’](?!\w)""", re.DOTALL)  # noqa: RUF001
_FILLER = {
    "the",
    "a",
    "an",
    "o",
    "os",
    "um",
    "uma",
    "does",
    "should",
    "must",
    "deve",
    "to",
    "da",
    "de",
    "do",
    "on",
    "na",
}
_SUBJECTS = {
    "title": "title|page title|titulo|titulo pagina",
    "url": "url|page url|current url|address|endereco|url pagina",
    "text": "text|page text|page|body|texto|pagina|texto pagina",
    "value": "value|(input|field)( value)?|valor|(valor )?campo",
}
_TESTS = {
    "equals": "is|be|equals?|is equal|e|ser|seja|e igual|igual|==?",
    "contains": "contains?|includes?|shows?|has|contem|conter|contenha|inclui|mostra",
    "exists": "exists?|(is |be )?(present|visible|displayed|shown|found|detected)|appears?|exist(e|ir)"
    "|aparece|(esta )?(presente|visivel)|(detect|encontr)ad[oa]",
}
_ROLES: dict[Role, str] = {
    "search": "search (input|field|box|bar)|campo (busca|pesquisa)|barra (busca|pesquisa)",
    "field": "input|field|input field|text field|textbox|campo",
    "button": "button|botao",
    "link": "link",
    "form": "form|formulario",
    "table": "table|tabela",
    "image": "image|imagem",
    "heading": "heading",
    "checkbox": "checkbox",
    "dialog": "dialog|modal|dialogo",
}
_LETTER = "[a-zà-ÿ]"
# /login?next=/dashboard is not the dashboard.
_RETURN_ADDRESS = re.compile(
    r"(?<=[?&])(next|continue|from|(redirect|return|callback)\w*)=[^&#]*", re.IGNORECASE
)
_ELEMENT = "element|selector|elemento|seletor"


def parse_criterion(sentence: str) -> Criterion | None:
    """None if any word of it is not understood, since it then cannot be evaluated."""
    quoted = _QUOTED.search(sentence)
    rest = unaccented(_QUOTED.sub(" ", sentence)).replace("n't", " not").strip(" .")
    words = [word for word in rest.split() if word not in _FILLER]
    negate = bool({"not", "nao"} & set(words))
    said = " ".join(word for word in words if word not in ("not", "nao"))
    expected = quoted[1] if quoted else None
    if expected and re.search(r"""['"”]\s+(and|or|e|ou)\s+.*['"“]""", expected):
        return None
    for subject, names in _SUBJECTS.items():
        for test, verbs in _TESTS.items():
            if (
                expected
                and re.fullmatch(f"({names}) ({verbs})", said)
                and (test != "exists" or subject == "text")
            ):
                fields = {"subject": subject, "test": "contains" if test == "exists" else test}
                return Criterion.model_validate(fields | {"expected": expected, "negate": negate})
    if expected and re.fullmatch(f"({_ELEMENT}) ({_TESTS['exists']})", said):
        return Criterion(subject="element", test="exists", selector=expected, negate=negate)
    if expected and re.fullmatch(_TESTS["exists"], said):
        return Criterion(subject="text", expected=expected, negate=negate)
    for role, names in _ROLES.items():
        if re.fullmatch(f"({names}) ({_TESTS['exists']})", said):
            target = Target(role=role, name=expected or None)
            return Criterion(subject="element", test="exists", target=target, negate=negate)
    return None


def label(criterion: Criterion, element: str | None) -> str:
    subject = {"url": "URL", "element": element or "Element"}.get(
        criterion.subject, criterion.subject.title()
    )
    verbs = {
        "equals": ("is", "is not"),
        "contains": ("contains", "does not contain"),
        "exists": ("exists", "does not exist"),
    }
    verb = verbs["exists" if criterion.expected is None else criterion.test][criterion.negate]
    return f"{subject} {verb}" + ("" if criterion.expected is None else f" '{criterion.expected}'")


def can_be_evaluated(criterion: Criterion) -> bool:
    if criterion.subject == "element":
        return bool(criterion.selector or criterion.target)
    if criterion.test == "exists" and criterion.subject != "text":
        return False
    return bool(criterion.expected) or (criterion.test == "equals" and criterion.expected is not None)


def holds(criterion: Criterion, actual: str) -> bool:
    """Spacing does not count, and neither does case in `contains`. It ignores `negate`."""
    expected, found = (" ".join(text.split()) for text in (criterion.expected or "", actual))
    if criterion.test == "equals":
        return expected.rstrip("/") == found.rstrip("/") if criterion.subject == "url" else expected == found
    if criterion.subject == "url" and "=" not in expected:
        found = _RETURN_ADDRESS.sub("", found)
    return _contains(found.casefold(), expected.casefold())


def _contains(text: str, part: str) -> bool:
    """From the start of a word, and with whole numbers: "unsaved" has no "saved", nor "100" a "10"."""
    start = r"(?<!\d)(?<!\d[.,])" if part[:1].isdigit() else f"(?<!{_LETTER})" * bool(re.match(_LETTER, part))
    end = r"(?!\d|[.,]\d{3}(?!\d))" * part[-1:].isdigit()
    return bool(re.search(start + re.escape(part) + end, text))
