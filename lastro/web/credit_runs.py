"""Credit runs that come over HTTP."""

from typing import Any

from data_contracts.credit import ResultadoExecucao


def check_document(document: dict[str, Any]) -> None:
    raise NotImplementedError


def run_document(document: dict[str, Any]) -> ResultadoExecucao:
    raise NotImplementedError
