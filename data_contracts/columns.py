"""A contract checked by column, for handoffs that travel as Arrow tables.

The rules are read from the Pydantic model itself, so there is one definition for both checks. A
constraint that has no column form raises at once instead of being skipped.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import AfterValidator, AwareDatetime, BaseModel, WithJsonSchema
from pydantic.fields import FieldInfo

Kind = Literal["text", "decimal", "time", "integer", "real", "flag", "model"]
Mask = NDArray[np.bool_]

_KINDS: dict[object, Kind] = {
    str: "text",
    Decimal: "decimal",
    AwareDatetime: "time",
    int: "integer",
    float: "real",
    bool: "flag",
}
_ARROW_TYPE_FITS = {
    "text": lambda t: pa.types.is_string(t) or pa.types.is_large_string(t),
    "decimal": pa.types.is_decimal,
    "time": lambda t: pa.types.is_timestamp(t) and t.tz is not None,
    "integer": pa.types.is_integer,
    "real": pa.types.is_floating,
    "flag": pa.types.is_boolean,
    "model": pa.types.is_struct,
}
_CONSTRAINTS = ("min_length", "max_length", "pattern", "decimal_places", "ge", "gt", "le", "lt")


@dataclass(frozen=True)
class Rule:
    """What one field of a contract asks of its column."""

    name: str
    required: bool
    kind: Kind = "text"
    nullable: bool = False
    model: type[BaseModel] | None = None
    allowed: tuple[str, ...] | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    decimal_places: int | None = None
    ge: int | None = None
    gt: int | None = None
    le: int | None = None
    lt: int | None = None


@cache
def rules(model: type[BaseModel]) -> tuple[Rule, ...]:
    """The column rules of a flat or nested model."""
    return tuple(
        _constrain(_describe(Rule(name, field.is_required()), field.annotation), field.metadata)
        for name, field in model.model_fields.items()
    )


def _describe(rule: Rule, annotation: Any) -> Rule:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _constrain(_describe(rule, arguments[0]), arguments[1:])
    if origin in (Union, UnionType):
        (inner,) = (argument for argument in arguments if argument is not NoneType)
        return _describe(replace(rule, nullable=True), inner)
    if origin is Literal:
        return replace(rule, allowed=arguments)
    if annotation in _KINDS:
        return replace(rule, kind=_KINDS[annotation])
    if issubclass(annotation, BaseModel):
        return replace(rule, kind="model", model=annotation)
    raise TypeError(f"{rule.name}: {annotation} has no column form")


def _constrain(rule: Rule, metadata: Any) -> Rule:
    for item in metadata:
        if isinstance(item, FieldInfo):
            rule = _constrain(rule, item.metadata)
        elif found := {name: getattr(item, name) for name in _CONSTRAINTS if hasattr(item, name)}:
            rule = replace(rule, **found)
        elif not isinstance(item, WithJsonSchema) and (type(item), rule.kind) != (AfterValidator, "time"):
            raise TypeError(f"{rule.name}: {item} has no column form")
    return rule


def violations(model: type[BaseModel], table: pa.Table) -> dict[str, Mask]:
    """For each field that some row breaks, a mask of the rows that break it."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return {name: mask for name, mask in _check(model, columns, len(table)) if mask.any()}


def _check(model: type[BaseModel], columns: dict[str, Any], size: int) -> Iterator[tuple[str, Mask]]:
    for name in columns.keys() - model.model_fields.keys():
        yield name, np.ones(size, dtype=bool)
    for rule in rules(model):
        if rule.name not in columns:
            yield rule.name, np.full(size, rule.required)
            continue
        column = columns[rule.name]
        present = _mask(column.is_valid())
        broken = np.zeros(size, dtype=bool) if rule.nullable else ~present
        if not _ARROW_TYPE_FITS[rule.kind](column.type):
            broken |= present
        elif rule.model:
            children = dict(zip(column.type.names, column.flatten(), strict=True))
            for name, mask in _check(rule.model, children, size):
                yield f"{rule.name}.{name}", mask & present
        elif present.any():
            for holds in _conditions(rule, column):
                broken |= present & ~_mask(holds)
        yield rule.name, broken


def _conditions(rule: Rule, column: Any) -> Iterator[Any]:
    if rule.allowed is not None:
        yield pc.is_in(column, pa.array(rule.allowed, column.type))
    if rule.min_length is not None or rule.max_length is not None:
        lengths = pc.utf8_length(column)
        for fits, length in ((pc.greater_equal, rule.min_length), (pc.less_equal, rule.max_length)):
            if length is not None:
                yield fits(lengths, length)
    if rule.pattern is not None:
        distinct = pc.unique(column)
        yield pc.is_in(column, distinct.filter(pc.match_substring_regex(distinct, rule.pattern)))
    if rule.decimal_places is not None and column.type.scale > rule.decimal_places:
        yield pc.equal(column, pc.round(column, rule.decimal_places, "towards_zero"))
    bounds = {pc.greater_equal: rule.ge, pc.greater: rule.gt, pc.less_equal: rule.le, pc.less: rule.lt}
    for compare, bound in bounds.items():
        if bound is not None:
            yield compare(column, bound)


def _mask(flags: Any) -> Mask:
    if pc.all(flags, skip_nulls=False).as_py():  # far quicker than unpacking the bits
        return np.ones(len(flags), dtype=bool)
    return np.asarray(flags.fill_null(False), dtype=bool)
