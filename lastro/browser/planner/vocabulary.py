"""The tables of vocabulary.toml, and the words for numbers."""

import tomllib
from pathlib import Path

from data_contracts.browser_plan import Role

_TABLES = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))

ROLES: dict[Role, str] = _TABLES["roles"]
KEYS: dict[str, str] = _TABLES["keys"] | {f"F{n}": f"f{n}" for n in range(1, 13)}
MODIFIERS: dict[str, str] = _TABLES["modifiers"]

TEXT_ROLES: frozenset[Role] = frozenset({"field", "textbox", "textarea", "search"})
# These are rarely part of an element's own text, as the others are in "Add item" or "New tab".
PLAIN_ROLES = TEXT_ROLES | {"button", "link", "checkbox", "radio", "select", "slider", "spinner"}
CONTAINERS: frozenset[Role] = frozenset({"dialog", "form", "table", "section", "row", "item"})

_ENGLISH_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_PORTUGUESE_ORDINALS = "primeir segund terceir quart quint sext setim oitav non decim"
ORDINALS = (
    {word: place for place, word in enumerate(_ENGLISH_ORDINALS.split(), 1)}
    | {stem + end: place for place, stem in enumerate(_PORTUGUESE_ORDINALS.split(), 1) for end in "oa"}
    | {"last": -1, "ultimo": -1, "ultima": -1, "penultimate": -2, "penultimo": -2, "penultima": -2}
)
NUMBERS = (
    {word: n for n, word in enumerate(["one", "two", "three", "four", "five"], 1)}
    | {word: n for n, word in enumerate(["um", "dois", "tres", "quatro", "cinco"], 1)}
    | {"a": 1, "uma": 1, "duas": 2, "ten": 10, "dez": 10}
)

CLASSES: dict[str, str] = {
    **_TABLES["verbs"],
    **_TABLES["classes"],
    "VERB": " | ".join(f"${name}" for name in _TABLES["verbs"]),
    "ROLE": " | ".join(ROLES.values()),
    "ORDINAL": " | ".join(["%", *ORDINALS]),
    "NUMBER": " | ".join(["#", *NUMBERS]),
}
