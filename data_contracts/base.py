"""The base of every contract, and JSON in which money stays exact."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Self

import orjson
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    WithJsonSchema,
)

MAX_AMOUNT_DIGITS = 15
_LONGEST_NUMBER = 4300  # as Python's own limit on an integer


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("the year is out of range") from None


_DECIMAL_SCHEMA = WithJsonSchema(
    {"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$"}]}
)

Exact = Annotated[Decimal, _DECIMAL_SCHEMA]
Money = Annotated[Decimal, Field(decimal_places=2), _DECIMAL_SCHEMA]
Amount = Annotated[Money, Field(gt=-(10**MAX_AMOUNT_DIGITS), lt=10**MAX_AMOUNT_DIGITS)]
UtcTime = Annotated[AwareDatetime, AfterValidator(_in_utc)]
Text = Annotated[str, Field(min_length=1)]
Currency = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Count = Annotated[int, Field(ge=0)]

_ANY: TypeAdapter[Any] = TypeAdapter(Any)


def money(cents: int) -> Decimal:
    """The exact amount of a number of cents, with two places."""
    return Decimal(f"{cents}e-2")


def iso(moment: datetime) -> str:
    """A time in UTC, written with `Z`."""
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def dumps(value: object, *, indent: bool = False) -> bytes:
    """JSON in which a `Decimal` is a number with exactly its digits."""
    options = orjson.OPT_UTC_Z | (orjson.OPT_INDENT_2 if indent else 0)
    return orjson.dumps(value, default=_encode, option=options)


def loads(text: str | bytes | bytearray) -> Any:
    """JSON in which no number passes through a float."""
    return json.loads(text, parse_float=exact_number)


def exact_number(text: str) -> Decimal | str:
    """One of absurd size stays text, since turning `1e999999999` into an integer would never end."""
    is_absurd = len(text) > _LONGEST_NUMBER or len(text.lower().partition("e")[2].lstrip("+-0")) > 4
    return text if is_absurd else Decimal(text)


def _encode(value: object) -> object:
    if isinstance(value, Decimal):
        return orjson.Fragment(str(value)) if value.is_finite() else str(value)
    if isinstance(value, BaseModel):
        return value.model_dump()
    return _ANY.dump_python(value, mode="json")


class Contract(BaseModel):
    """Frozen, closed to unknown keys, and silent about its input in errors, which may hold a CPF."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        return dumps(self.model_dump(**options), indent=bool(indent)).decode()

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        try:
            parsed = loads(json_data)
        except ValueError:
            return super().model_validate_json(json_data, **options)  # raises its ValidationError
        return cls.model_validate(parsed, **options)
