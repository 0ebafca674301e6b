"""Client ids: a CPF or CNPJ with its zeros and without punctuation, or free text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from data_contracts.credit import MAX_CLIENT_LENGTH
from lastro.credit.parsing.cells import Parsed, flags, matches, merged, plain, text_bytes, unguarded

_CPF_WEIGHTS = np.arange(11, 1, -1, dtype=np.int16)
_CNPJ_WEIGHTS = np.array([6, 5, 4, 3, 2, 9, 8, 7, 6, 5, 4, 3, 2], dtype=np.int16)

Mask = NDArray[np.bool_]
Digits = NDArray[np.int16]


def parse_clients(column: pa.Array, kind: str) -> tuple[Parsed, Mask]:
    """The ids, and which of them were accepted despite a wrong check digit.

    No reason quotes the cell, since a mistyped CPF is still personal data.
    """
    if kind == "livre":
        return _distinct(column, kind)
    usual = _bare_cpfs(text := plain(column))
    others, wrong = _distinct(column.filter(~usual), kind)
    doubtful = np.zeros(len(column), dtype=bool)
    doubtful[~usual] = wrong
    return merged(pa.array(usual), Parsed.of(text.filter(usual)), others), doubtful


def _bare_cpfs(cells: pa.Array) -> Mask:
    """The cells that are a valid CPF just as we keep it."""
    found = flags(pc.and_(pc.equal(pc.binary_length(cells), 11), pc.ascii_is_decimal(cells)))
    digits = _digits(cells.filter(found), 11)
    found[np.flatnonzero(found)] = _checks(digits, _CPF_WEIGHTS) & (digits != digits[:, :1]).any(axis=1)
    return found


def _digits(cells: pa.Array, width: int) -> Digits:
    return text_bytes(cells).reshape(-1, width).astype(np.int16) - np.int16(ord("0"))


def _distinct(column: pa.Array, kind: str) -> tuple[Parsed, Mask]:
    encoded = column.dictionary_encode()
    if kind == "livre":
        parsed, doubtful = _free(encoded.dictionary), np.zeros(len(encoded.dictionary), dtype=bool)
    else:
        parsed, doubtful = _documents(encoded.dictionary, strict=kind == "cpf_cnpj_estrito")
    return parsed.take(encoded.indices), doubtful[np.asarray(encoded.indices)]


def _free(cells: pa.Array) -> Parsed:
    text = plain(cells)
    return _judged(
        text,
        {
            "vazio": flags(pc.equal(text, "")),
            f"passa de {MAX_CLIENT_LENGTH} caracteres": np.asarray(pc.utf8_length(text)) > MAX_CLIENT_LENGTH,
            "tem caracteres de controle": flags(matches(text, r"[\x00-\x1f\x7f]")),
            "não é um texto nem um número": flags(matches(cells, r"^\x1e[^-0-9]")),
        },
    )


def _documents(cells: pa.Array, *, strict: bool) -> tuple[Parsed, Mask]:
    text = pc.replace_substring_regex(unguarded(cells), r"(?i)^(CPF|CNPJ)[:\s]+", "")
    bare = pc.ascii_upper(pc.replace_substring_regex(text, r"[-./\s\x{a0}\x{2010}-\x{2013}]", ""))
    shaped = matches(bare, r"^([0-9]{1,14}|[0-9A-Z]{12}[0-9]{2})$")
    padded = pc.ascii_lpad(pc.if_else(shaped, bare, ""), 14, "0")
    length = np.asarray(pc.utf8_length(bare))
    digits = _digits(padded, 14)

    may_be_cpf = (length <= 11) & ~flags(matches(text, "/"))
    may_be_cnpj = (length > 11) | ~flags(matches(text, r"^[0-9.]+-[0-9]{2}$"))
    valid_cpf = may_be_cpf & _checks(digits[:, 3:], _CPF_WEIGHTS)
    valid_cnpj = may_be_cnpj & _checks(digits, _CNPJ_WEIGHTS)
    is_cpf = valid_cpf | (may_be_cpf & (length == 11) & ~valid_cnpj)
    wrong_digit = ~(valid_cpf | valid_cnpj)
    repeated = np.where(is_cpf, np.ptp(digits[:, 3:], axis=1), np.ptp(digits, axis=1)) == 0
    parsed = _judged(
        pc.if_else(pa.array(is_cpf), pc.utf8_slice_codeunits(padded, 3), padded),
        {
            "vazio": flags(pc.equal(text, "")),
            "está em notação científica, com dígitos perdidos; salve a coluna como texto": flags(
                matches(text, r"^[0-9]([.,][0-9]+[eE]\+?|[eE]\+)[0-9]+$")
            ),
            "não é um CPF nem um CNPJ; para outros ids, use tipo_identificador livre": ~flags(shaped)
            | (wrong_digit & ~is_cpf & (length != 14)),
            "tem todos os dígitos iguais": repeated,
            "perdeu zeros e vale como CPF e como CNPJ; escreva-o inteiro": valid_cpf
            & valid_cnpj
            & (length < 11),
            "tem dígito verificador errado": wrong_digit & strict,
        },
    )
    return parsed, wrong_digit & flags(parsed.values.is_valid())


def _checks(digits: Digits, weights: Digits) -> Mask:
    """Whether both check digits hold. A letter is worth its ASCII code less 48."""
    holds = np.ones(len(digits), dtype=bool)
    for size in (len(weights) - 1, len(weights)):
        remainder = digits[:, :size] @ weights[-size:] % 11
        holds &= digits[:, size] == np.where(remainder < 2, 0, 11 - remainder)
    return holds


def _judged(values: pa.Array, faults: dict[str, Mask]) -> Parsed:
    first = np.select(list(faults.values()), list(range(len(faults))), -1)
    problems = pa.array(list(faults)).take(pa.array(first, mask=first < 0))
    return Parsed(pc.if_else(problems.is_valid(), None, values), problems)
