"""The keys that only one kind of source has: `sql`, `navegador` and `api.open_finance`."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from data_contracts.base import Contract, Text
from data_contracts.browser_plan import MAX_INSTRUCTION_CHARS, ExecutorName
from data_contracts.credit_mapping import Name


def _a_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError("must be an environment variable's name, such as CORE_DB: no $, and not its value")
    return text


Variable = Annotated[str, AfterValidator(_a_name)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Recurso = Literal["conta", "cartao", "faturas", "pagamentos_emprestimo", "parcelas_emprestimo"]

POSTGRES = re.compile(
    r"(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://|(?=(?:host(?:addr)?|dbname|user|service|port|sslmode)\s*=)", re.I
)
WINDOW_MARK = re.compile(r"\{\{\s*(inicio|fim)\s*(?::([^{}]+))?\}\}")
NAME_THE_PASSWORD = "a password is not written in this file: write {{secret:NAME}} in its place"
_PASSWORD_IN_ADDRESS = re.compile(
    r"^[^:/]*:(?![/\\]).*@|://[^:/]*:.*@|(?:password|pwd|senha)\s*=", re.IGNORECASE | re.DOTALL
)
_WINDOW_PARAMETER = re.compile(r"(?:(?<![:\w]):|%\()(?:inicio|fim|from|to|start|end|checkpoint)\b")
_PASSWORD_FIELD = re.compile(r"senha|passw|\bpwd\b", re.IGNORECASE)
_ENDPOINT = re.compile(
    r"(?:/(?P<id>[^/]+))?/(?P<name>transactions(?:-current)?|bills|payments|scheduled-instalments)/?$"
)
_RESOURCES: dict[str, Recurso] = {
    "bills": "faturas",
    "payments": "pagamentos_emprestimo",
    "scheduled-instalments": "parcelas_emprestimo",
}


class Sql(Contract):
    """A table or a query. The variable or block has the connection, or the password of `endpoint_ou_url`."""

    variavel: Variable | None = None
    bloco: Name | None = None
    esquema: Name | None = None
    tabela: Name | None = None
    consulta: Annotated[str, Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")] | None = None
    timeout_segundos: Seconds = 300

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.variavel and self.bloco:
            raise ValueError("give 'variavel' or 'bloco', not both")
        if bool(self.tabela) == bool(self.consulta):
            raise ValueError("give either 'tabela' or 'consulta'")
        if self.esquema and not self.tabela:
            raise ValueError("'esquema' goes with 'tabela'")
        if any(mark.search(self.consulta or "") for mark in (WINDOW_MARK, _WINDOW_PARAMETER)):
            raise ValueError("'consulta' takes no parameter: Lastro adds the window, on 'campo_referencia'")
        return self

    def check_address(self, address: str) -> None:
        named = self.variavel or self.bloco
        if not (address or named):
            raise ValueError("name the connection in 'sql.variavel' or 'sql.bloco', or in 'endpoint_ou_url'")
        if address.startswith(("$", "{{")):
            raise ValueError("'endpoint_ou_url' is not expanded: put the variable's name in 'sql.variavel'")
        if _PASSWORD_IN_ADDRESS.search(address):
            raise ValueError(
                "'endpoint_ou_url': no password goes here; name it in 'sql.variavel' or 'sql.bloco'"
            )
        if address and named and not POSTGRES.match(address):
            raise ValueError(
                "beside a variable or a block, 'endpoint_ou_url' is a postgresql:// URL or is left out"
            )


class Navegador(Contract):
    """What the browser does to download the statements. `plano` is a plan, or the path of its file."""

    instrucao: Annotated[str, Field(min_length=1, max_length=MAX_INSTRUCTION_CHARS)] | None = None
    plano: dict[str, Any] | list[Any] | Text | None = None
    hosts: list[Text] = []
    executor: ExecutorName | None = None
    padrao: Text = "*"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.instrucao) == bool(self.plano):
            raise ValueError("give either 'instrucao' or 'plano'")
        if types_a_password(self.plano):
            raise ValueError(NAME_THE_PASSWORD)
        return self


def types_a_password(plan: Any) -> bool:
    """Whether a step types plain text into what is named like a password field."""
    return any(
        _PASSWORD_FIELD.search(f"{params.get('selector')} {params.get('target')}")
        and "{{" not in str(params["text"])
        for step in steps_of(plan)
        if "TYPE" in str(step.get("action")).upper()
        and isinstance(params := step.get("params"), dict)
        and params.get("text")
    )


def steps_of(plan: Any) -> Iterator[dict[str, Any]]:
    """Of a plan that has not been checked yet: an object with `actions`, a list of them, or one."""
    steps = plan.get("actions", [plan]) if isinstance(plan, dict) else plan
    return (step for step in steps if isinstance(step, dict)) if isinstance(steps, list) else iter(())


class OpenFinance(Contract):
    """A quota of null is no limit. `recurso` and the quotas are by default those of the endpoint."""

    recurso: Recurso | None = None
    cota_mensal: Annotated[int, Field(ge=1)] | None = None
    cota_mensal_recentes: Annotated[int, Field(ge=1)] | None = None
    fracao_de_centavo: Literal["rejeitar", "arredondar"] = "rejeitar"
    pagamentos: bool | None = None

    def resource_at(self, url: str) -> Recurso:
        path = urlsplit(url).path
        if self.recurso:
            return self.recurso
        if not (found := _ENDPOINT.search(path)):
            raise ValueError("the URL is no known Open Finance endpoint; set 'api.open_finance.recurso'")
        return _RESOURCES.get(found["name"], "cartao" if "credit-cards" in path else "conta")


def resource_id(url: str) -> str:
    """The account, card or contract that an Open Finance URL names, if it has the standard's form."""
    path = urlsplit(url).path
    found = _ENDPOINT.search(path)
    return (found["id"] or "") if found and path[: found.start()].endswith(("accounts", "contracts")) else ""


def _sql_in_short(value: object) -> object:
    if not isinstance(value, str):
        return value
    return {"consulta" if re.search(r"(?i)\bselect\b", value) else "tabela": value}


def _browser_in_short(value: object) -> object:
    if isinstance(value, str):
        return {"plano" if re.fullmatch(r"(?i)[^\s:]+\.json", value) else "instrucao": value}
    is_plan = isinstance(value, list) or (isinstance(value, dict) and "actions" in value)
    return {"plano": value} if is_plan else value


def _preset_in_short(value: object) -> object:
    if isinstance(value, bool):
        return {} if value else None
    return {"recurso": value} if isinstance(value, str) else value


GivenSql = Annotated[Sql | None, BeforeValidator(_sql_in_short, json_schema_input_type=Sql | str | None)]
GivenNavegador = Annotated[
    Navegador | None,
    BeforeValidator(_browser_in_short, json_schema_input_type=Navegador | str | list[Any] | None),
]
GivenOpenFinance = Annotated[
    OpenFinance | None,
    BeforeValidator(_preset_in_short, json_schema_input_type=OpenFinance | Recurso | bool | None),
]
