"""What the credit system's reply says about each update."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from data_contracts.base import loads
from lastro.core.http import Reply, is_transient
from lastro.core.masking import mask, printable
from lastro.core.text import fold

_SUCCESS = {"sucesso", "success", "ok"}
_FAILURE = {"falha", "erro", "failure", "failed", "error", "rejeitado"}
_NOT_APPLIED = {408, 425, 429}


def _http_code(value: object) -> int | None:
    """A receiver's own codes, such as 0 or "E42", say nothing, and must not hide the item's status."""
    return int(str(value)) if re.fullmatch(r"[1-5][0-9]{2}", str(value)) else None


_Scalar = Annotated[str | None, BeforeValidator(lambda value: None if value is None else str(value))]


class Action(Enum):
    DONE = auto()
    RETRY = auto()
    REFUSE = auto()  # this client waits for `replay` or `discard`
    STOP = auto()  # nothing more can be sent in this run


@dataclass(frozen=True)
class Verdict:
    action: Action
    message: str
    code: int | None = None
    record: str | None = None
    unknown: bool = False  # the receiver may have applied the update
    retry_after: float | None = None


class _Item(BaseModel):
    """The contract's reply item as receivers really write it: any key may be absent, and others added."""

    model_config = ConfigDict(hide_input_in_errors=True)

    idempotency_key: _Scalar = None
    status_execucao: _Scalar = None
    codigo_resposta: Annotated[int | None, BeforeValidator(_http_code)] = None
    mensagem_resposta: _Scalar = None
    id_registro_credito_resultante: _Scalar = None
    id: _Scalar = None


def of_single(reply: Reply) -> Verdict:
    if not 200 <= reply.status < 300:
        return _of_code(reply.status, reply.describe(), reply.retry_after)
    item = _item(_json(reply)) or _Item()
    if fold(item.status_execucao or "") not in _FAILURE:
        item = item.model_copy(update={"codigo_resposta": reply.status, "status_execucao": None})
    return _of_item(item, reply)


def of_batch(reply: Reply, keys: Sequence[str]) -> list[Verdict]:
    """In a 2xx reply each item's own status decides, and a key without an item has an unknown outcome."""
    if not 200 <= reply.status < 300:
        return [_of_code(reply.status, reply.describe(), reply.retry_after)] * len(keys)
    body = _json(reply)
    listed = body.get("respostas_api_por_evento") if isinstance(body, dict) else None
    items = {
        item.idempotency_key: item for item in map(_item, listed if isinstance(listed, list) else []) if item
    }
    return [_of_item(items.get(key, _Item()), reply) for key in keys]


def _of_item(item: _Item, reply: Reply) -> Verdict:
    status, code = fold(item.status_execucao or ""), item.codigo_resposta
    message = printable(mask(item.mensagem_resposta or ""))[:500]
    if code is not None and not 200 <= code < 300:
        return _of_code(code, f"HTTP {code}: {message}".removesuffix(": "), reply.retry_after)
    if status in _FAILURE:
        return Verdict(
            Action.REFUSE, message or "o sistema de crédito informou uma falha", code or reply.status
        )
    if code is None and status not in _SUCCESS:
        message = "a resposta não diz o que houve com esta chave"
        return Verdict(Action.RETRY, message, reply.status, unknown=True, retry_after=reply.retry_after)
    record = item.id_registro_credito_resultante or item.id
    return Verdict(
        Action.DONE, message or f"HTTP {reply.status}", code or reply.status, record and printable(record)
    )


def _of_code(code: int, message: str, retry_after: float | None) -> Verdict:
    if is_transient(code):
        return Verdict(Action.RETRY, message, code, unknown=code not in _NOT_APPLIED, retry_after=retry_after)
    if code in (401, 403) or code < 400:
        return Verdict(Action.STOP, message, code, unknown=code in (302, 303))  # these may follow a success
    return Verdict(Action.REFUSE, message, code)


def _json(reply: Reply) -> Any:
    try:
        return loads(reply.body)
    except (ValueError, ArithmeticError, RecursionError):
        return None


def _item(value: object) -> _Item | None:
    try:
        return _Item.model_validate(value)
    except (ValidationError, RecursionError):
        return None
