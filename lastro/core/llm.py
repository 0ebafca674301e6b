"""The one model client: any OpenAI-compatible service, asked for JSON that fits a Pydantic model."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from lastro.core.errors import RefusedError, UnavailableError, UnreadableError, UsageError
from lastro.core.http import HttpClient, Reply, is_transient
from lastro.core.masking import quote, register_secret
from lastro.core.retry import RetryPolicy
from lastro.core.settings import Settings, load

M = TypeVar("M", bound=BaseModel)
Message = Mapping[str, Any]

_FEWEST_TOKENS, _FIRST_TOKENS, _MOST_TOKENS = 256, 1024, 16_384  # of a reply, its reasoning included
_MOST_REQUESTS = 10
_SHAPE = {"type", "properties", "items", "anyOf", "enum", "description"}
_BOUNDS = {"minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum", "pattern"}
_TOO_LARGE = re.compile(r"request too large|context[ _](length|size|window)|reduce the length")
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|decommissioned|model\b.*\b(does not exist|not found|deprecated)"
)


class InvalidReplyError(UnreadableError):
    """The model's `text` does not fit the schema. Telling it the `problem` may mend that."""

    def __init__(self, problem: str, text: str) -> None:
        super().__init__(f"the model's reply is not valid: {problem}")
        self.problem, self.text = problem, text


class TooLargeError(RefusedError):
    """Only a shorter prompt can help."""


class ModelSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LASTRO_LLM_", env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    base_url: str | None = None
    model: str | None = None
    api_key: SecretStr | None = None
    vision_model: str | None = None
    timeout_seconds: float = Field(default=60, gt=0, le=3600)


@dataclass(frozen=True)
class _Dialect:
    """How to word a request. It starts at what serves us best, and each refusal takes something away."""

    form: Literal["schema", "schema_without_bounds", "json_object", "text"] = "schema"
    limit_name: str = "max_tokens"
    limit: int = _FIRST_TOKENS
    ceiling: int = _MOST_TOKENS
    temperature: bool = True

    def request(self, messages: Sequence[Message], reply: type[BaseModel]) -> dict[str, Any]:
        body: dict[str, Any] = {"messages": list(messages), self.limit_name: self.limit}
        if self.temperature:
            body["temperature"] = 0
        schema = strict_schema(reply, bounds=self.form != "schema_without_bounds")
        if self.form.startswith("schema"):
            named = {"name": "reply", "strict": True, "schema": schema}
            return body | {"response_format": {"type": "json_schema", "json_schema": named}}
        # Into the first message, because some chat templates take only one from the system.
        order = f"Reply with one JSON object that fits this JSON Schema:\n{json.dumps(schema)}"
        first, *rest = messages
        if first["role"] == "system":
            body["messages"] = [{"role": "system", "content": f"{first['content']}\n\n{order}"}, *rest]
        else:
            body["messages"] = [{"role": "system", "content": order}, *messages]
        return body | ({"response_format": {"type": "json_object"}} if self.form == "json_object" else {})

    def roomier(self) -> Self | None:
        return replace(self, limit=min(self.limit * 4, self.ceiling)) if self.limit < self.ceiling else None

    def within(self, tokens: int) -> Self | None:
        return replace(self, limit=tokens, ceiling=tokens) if _FEWEST_TOKENS <= tokens < self.limit else None

    def after(self, complaint: str) -> Self | None:
        """What the service might take, given its complaint about the request's parameters."""
        if most := re.search(r"max_\w*tokens\b.*?(?:less than or equal to|at most) `?(\d{1,9})", complaint):
            return self.within(int(most[1]))
        if self.limit_name == "max_tokens" and "max_completion_tokens" in complaint:
            return replace(self, limit_name="max_completion_tokens")
        if self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        if self.form == "schema" and any(bound.lower() in complaint for bound in _BOUNDS):
            return replace(self, form="schema_without_bounds")
        if self.form != "text" and re.search(r"response.format|schema|json.(object|mode)", complaint):
            return replace(self, form="text" if self.form == "json_object" else "json_object")
        return None


class Model:
    """One model at one service. `tokens_used` adds up what the service says that it counted."""

    def __init__(
        self,
        base_url: str,
        name: str,
        key: str | None = None,
        *,
        timeout: float = 60,
        retry: RetryPolicy | None = None,
        name_variable: str = "LASTRO_LLM_MODEL",
    ) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise UsageError("LASTRO_LLM_API_KEY: a key has only printable ASCII characters")
        self.name, self.tokens_used = name, 0
        self._url, self._timeout, self._name_variable = _completions_url(base_url), timeout, name_variable
        self._headers = {"Authorization": f"Bearer {register_secret(key)}"} if key else {}
        self._retry = retry or RetryPolicy.of(load(Settings))
        self._dialect = _Dialect()

    def impatient(self, seconds: float) -> Self:
        """The same model for a person who is waiting: one attempt, of `seconds` at most."""
        other = copy(self)
        other._timeout, other._retry = min(seconds, self._timeout), RetryPolicy(attempts=1, first_wait=0)
        return other

    def ask(self, messages: Sequence[Message], reply: type[M]) -> M:
        """`reply` must not be recursive. Every failure is a `SourceError`."""
        with HttpClient(self._url, timeout=self._timeout, headers=self._headers) as client:
            for _ in range(_MOST_REQUESTS):
                answer = self._retry.call(lambda: self._post(client, self._dialect.request(messages, reply)))
                if answer.status != 200:
                    self._learn(answer)
                elif (text := self._content(answer)) is not None:
                    return _parsed(text, reply)
                else:
                    self._make_room()
        raise RefusedError(f"the model service took none of {_MOST_REQUESTS} forms of the request")

    def _post(self, client: HttpClient, body: dict[str, Any]) -> Reply:
        content = json.dumps({"model": self.name} | body).encode()
        try:
            answer = client.request(
                "POST", self._url, content=content, headers={"Content-Type": "application/json"}
            )
        except UnavailableError as error:
            raise type(error)(f"the model service did not answer: {error}", reached=error.reached) from None
        if is_transient(answer.status):
            complaint, said = _complaint(answer)
            if "insufficient_quota" in complaint:
                raise RefusedError(f"the account at the model service has no credit left ({said})")
            if not _TOO_LARGE.search(complaint):
                state = "limits our rate" if answer.status == 429 else "is unavailable"
                raise UnavailableError(f"the model service {state} ({said})", retry_after=answer.retry_after)
        return answer

    def _content(self, answer: Reply) -> str | None:
        """None if the reply was cut off."""
        try:
            body = json.loads(answer.body)
            if isinstance(usage := body.get("usage"), dict):
                parts = (usage.get("prompt_tokens") or 0) + (usage.get("completion_tokens") or 0)
                self.tokens_used += int(usage.get("total_tokens") or parts)
            choice = body["choices"][0]
            message, ending = choice["message"], choice.get("finish_reason")
            if message.get("refusal") or ending == "content_filter":
                reason = quote(str(message.get("refusal") or ending), 200)
                raise RefusedError(f"the model declined to answer: {reason}")
            content = message.get("content") or ""
            if not isinstance(content, str):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            return None if ending == "length" else content
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            raise UnreadableError(
                f"LASTRO_LLM_BASE_URL: the reply is not a chat completion ({_complaint(answer)[1]})"
            ) from None

    def _make_room(self) -> None:
        if not (roomier := self._dialect.roomier()):
            raise UnreadableError(
                f"the model's reply was cut off, with room for {self._dialect.limit} tokens"
            )
        self._dialect = roomier

    def _learn(self, answer: Reply) -> None:
        """Changes the dialect so that the request may pass, or raises."""
        complaint, said = _complaint(answer)
        if answer.status in (401, 403):
            raise RefusedError(f"LASTRO_LLM_API_KEY: the model service refused access ({said})")
        if "json_validate_failed" in complaint:
            text = str(_error(answer).get("failed_generation") or "")
            if text and "max completion tokens" not in text:
                raise InvalidReplyError("it does not fit the schema", text)
            self._make_room()
        elif answer.status in (400, 422) and (changed := self._dialect.after(complaint)):
            self._dialect = changed
        elif answer.status == 413 or _TOO_LARGE.search(complaint):
            # Groq counts the room for the reply against the minute's allowance.
            sizes = re.search(r"limit (\d{1,9}), requested (\d{1,9})", complaint)
            excess = int(sizes[2]) - int(sizes[1]) if sizes else self._dialect.limit
            if not (smaller := self._dialect.within(self._dialect.limit - excess)):
                raise TooLargeError(f"the request is too large for the model or its plan ({said})")
            self._dialect = smaller
        elif _NO_SUCH_MODEL.search(complaint):
            name = quote(self.name, 80)
            raise RefusedError(f"{self._name_variable}: {name} is retired or unknown to the service ({said})")
        elif answer.status in (404, 405) or answer.status < 400:
            raise RefusedError(f"LASTRO_LLM_BASE_URL: no chat service answers there ({said})")
        else:
            raise RefusedError(f"the model service refused the request ({said})")


def configured_model(saved: Mapping[str, object] | None = None, *, vision: bool = False) -> Model | None:
    """From the environment or `.env`, then what is `saved` in a block. Either model may be set alone."""
    settings, block = load(ModelSettings), dict(saved or {})
    if settings.base_url and block.get("base_url"):
        hosts = {urlsplit(_completions_url(str(url)))[:2] for url in (settings.base_url, block["base_url"])}
        block = block if len(hosts) == 1 else {}  # its key and models are another service's

    def setting(name: str) -> str:
        value = getattr(settings, name) or block.get(name) or ""
        return (value.get_secret_value() if isinstance(value, SecretStr) else str(value)).strip()

    url, key, field = setting("base_url"), setting("api_key"), "vision_model" if vision else "model"
    named = setting("model") or setting("vision_model")
    if not url and (named or key):
        raise UsageError("LASTRO_LLM_BASE_URL: set the service's address, such as https://api.openai.com/v1")
    if url and not named:
        raise UsageError("LASTRO_LLM_MODEL: set the model's name, as the service lists it")
    if not (name := setting(field)):
        return None
    return Model(
        url, name, key, timeout=settings.timeout_seconds, name_variable=f"LASTRO_LLM_{field.upper()}"
    )


def strict_schema(reply: type[BaseModel], *, bounds: bool = True) -> dict[str, Any]:
    """As strict modes want it: every object closed, every field required, and no default or reference."""
    schema = reply.model_json_schema()
    kept = _SHAPE | _BOUNDS if bounds else _SHAPE

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]] | node
        made = {name: value for name, value in node.items() if name in kept}
        if "const" in node:
            made["enum"] = [node["const"]]
        if "items" in node:
            made["items"] = strict(node["items"])
        if "anyOf" in node:
            made["anyOf"] = [strict(option) for option in node["anyOf"]]
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            made |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return made

    return strict(schema)


def _completions_url(base_url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(base_url.strip())
        plain = parts.hostname and parts.port != 0 and not (parts.username or parts.password or parts.query)
        if plain and parts.scheme in ("http", "https"):
            path = parts.path.rstrip("/") or "/v1"
            return f"{parts.scheme}://{parts.netloc}{path.removesuffix('/chat/completions')}/chat/completions"
    raise UsageError("LASTRO_LLM_BASE_URL: write an address such as https://api.openai.com/v1")


def _error(answer: Reply) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        body = json.loads(answer.body)
        error = (body[0] if isinstance(body, list) else body)["error"]
        return error if isinstance(error, dict) else {"message": error}
    return {"message": answer.body[: 2**16].decode(errors="replace")}


def _complaint(answer: Reply) -> tuple[str, str]:
    """What the service said: in lower case for searching, and as fit to show."""
    error = _error(answer)
    message = str(error.get("message") or "").strip()
    words = " ".join([message[:2000], *(str(error.get(name) or "") for name in ("code", "type", "param"))])
    return words.lower(), f"HTTP {answer.status}" + (f": {quote(message, 240)}" if message else "")


def _parsed(text: str, reply: type[M]) -> M:
    """Reads the first JSON object, past any reasoning, code fence or prose."""
    answer = text if text.lstrip().startswith("{") else text.rpartition("</think>")[2]
    start = re.search(r'\{\s*["}]', answer)
    try:
        found = json.JSONDecoder().raw_decode(answer, start.start() if start else 0)[0]
        json.dumps(found, ensure_ascii=False).encode()  # half of a surrogate pair could not be stored or sent
        return reply.model_validate(found)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "reply"
        raise InvalidReplyError(f"{quote(place, 60)}: {first['msg']}", text) from None
    except (ValueError, RecursionError):
        raise InvalidReplyError("it is not a JSON object", text) from None
