"""What a user has in the ledger."""

from typing import Annotated

from fastapi import Query, Response

from data_contracts.ledger import Identifier, Lancamento, Month
from lastro.ledger import exports, reports
from lastro.web.replies import Json, new_router

router = new_router("/api/ledger")
User = Annotated[Identifier, Query(alias="userId")]
_FILES: dict[exports.Format, tuple[str, str]] = {
    "json": ("json", "application/json"),
    "csv": ("csv", "text/csv"),
    "excel": ("csv", "text/csv"),
    "ofx": ("ofx", "application/x-ofx"),
    "beancount": ("beancount", "text/plain"),
}


@router.get("/entries", response_model=list[Lancamento])
def entries(user: User, month: Annotated[Month | None, Query(alias="mes")] = None) -> Response:
    """A user's entries by date: all, or those dated in one month."""
    return Json(reports.entries(user, month=month))


@router.get("/export", response_class=Response)
def export(user: User, form: Annotated[exports.Format, Query(alias="format")] = "json") -> Response:
    """The same, as a file for another tool."""
    extension, media_type = _FILES[form]
    headers = {"Content-Disposition": f'attachment; filename="lancamentos.{extension}"'}
    return Response(exports.export(reports.entries(user), form), headers=headers, media_type=media_type)
