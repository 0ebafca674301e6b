"""Which column holds each field: by its usual name, else by its content. A tie is a doubt, not a guess."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from data_contracts.credit_mapping import DEFAULT_ZONE, Mapeamento
from lastro.core.text import fold
from lastro.credit.guessing.columns import MOST, MOST_LABELS, Column
from lastro.credit.guessing.draft import Draft
from lastro.credit.parsing import vocabulary
from lastro.credit.parsing.cells import plain
from lastro.credit.parsing.layout import HOUR, Layout

CLIENT, DATE, TYPE, AMOUNT = vocabulary.REQUIRED
STATUS, REFERENCE, CURRENCY = "status_evento", "referencia_externa", "moeda"

_CLIENTS = "cli customer pagador payer sacado devedor tomador titular portador holder borrower compr mutuario"
_ACCOUNTS = "conta$ account acct matricula usuario user associado socio cooperado member aluno assinante"
_NOT_CLIENTS = (
    "cedente benefic favorec loja estabelec merchant receb credor emissor destin vendedor operador partie "
    "contrapart counterpart"
)
_NOT_TYPES = "banc bank uf$ estado cidade city canal channel agenc filial loja nome name bandeira"
_DATES = "data$ dt$ date dia$ day$ quando when time em$ at$"
_EVENTS = "mov trans lanc oper event ocorr pag pgto compra efetiv post book"
_NOT_EVENT_DATES = "nasc birth cadastr atualiz updat modif abertura validade expir"
_AMOUNTS = "valor vl$ vlr val$ amount amt quantia montante importe preco price total value soma reais brl"
_NOT_AMOUNTS = "saldo sld balance limit taxa rate cotac perc pct qtd quantid cents$ centav id$ cod num nr$"
_TYPES = "tipo tp$ type kind natur oper mov lanc event ocorr trans"
_STATUSES = "status situa sit$ st$ estado state fase"
_REFERENCES = "nsu uuid guid protocolo txid e2e identificador autentic comprovante fitid"
_TRANSACTIONS, _IDS = "trans tx$ trx lanc mov oper event", "id$ cod num nr$ no$ chave key ref"
_CURRENCIES = {"BRL", "USD", "EUR", "GBP", "ARS", "CLP", "MXN", "CHF", "JPY", "CAD", "AUD", "CNY", "CZK"}
_CODE = r"^([A-Za-z]{0,8}[-_]?[0-9]{2,20}|[0-9a-fA-F-]{32,36}|\S+@\S+)$"


@dataclass(frozen=True)
class _Kind:
    """`fits` is what any column of the field must be, and `stands_out` finds one with an unusual name."""

    what: str
    fits: Callable[[Column], bool]
    stands_out: Sequence[tuple[Callable[[Column], bool], str]]
    prefer: Sequence[str] = ()


def known_share(column: Column, usual: dict[str, str]) -> float:
    known = sum(rows for label, rows in column.labels.items() if fold(label) in usual)
    return known / max(len(column.filled), 1)


def _is_number(column: Column) -> bool:
    return column.share(r"^[-0-9.,]+$") >= MOST


def _is_worded(column: Column) -> bool:
    return not column.named(_NOT_TYPES) and column.share(r"^[^0-9]{2}|^[^0-9]$") >= MOST


def _is_document(column: Column) -> bool:
    return column.documents >= MOST or column.share(r"^\d{3}\.\d{3}\.\d{3}-\d\d$") >= MOST


def _is_unique(column: Column) -> bool:
    """A row's number is unique too, and starts again in the next file."""
    values = set(plain(column.filled).to_pylist()) if column.distinct == len(column.filled) else set()
    is_count = values >= {str(n) for n in range(1, min(len(values), 5) + 1)}
    return len(values) > 1 and column.is_full and column.share(r"^\S+$") == 1 and not is_count


def _is_reference(column: Column) -> bool:
    """In a few rows, even the code of an operation's kind may not repeat."""
    ids = _IDS if column.distinct > MOST_LABELS else "id$"
    is_named = column.named(_REFERENCES) or (column.named(_TRANSACTIONS) and column.named(ids))
    return is_named or fold(column.name) == "id"


def _is_date(column: Column) -> bool:
    return column.is_full and not column.named(_NOT_EVENT_DATES)


def _is_amount(column: Column) -> bool:
    return column.is_full and not column.named(_NOT_AMOUNTS)


def _is_id(column: Column) -> bool:
    return column.is_full and not column.named(f"{_NOT_CLIENTS} nome name final tipo")


KINDS = {
    CLIENT: _Kind(
        "o cliente",
        lambda c: c.share(r"^.{1,100}$") >= MOST,
        [
            (lambda c: _is_id(c) and _is_document(c), "tem CPFs ou CNPJs"),
            (
                lambda c: _is_id(c) and c.named(f"{_CLIENTS} {_ACCOUNTS}") and c.share(r"^\S+$") >= MOST,
                "tem códigos, e o nome é de cliente ou de conta",
            ),
        ],
        [_CLIENTS, "cpf id$ cod"],
    ),
    DATE: _Kind(
        "a data",
        lambda c: bool(c.date_forms),
        [
            (lambda c: _is_date(c) and (c.named(_DATES) or not _is_number(c)), "tem datas"),
            (lambda c: _is_date(c) and c.share(r"^\d{6,14}$") >= MOST, "tem números que valem como datas"),
        ],
        [_EVENTS],
    ),
    AMOUNT: _Kind(
        "o valor",
        lambda c: c.amounts >= MOST,
        [
            (lambda c: _is_amount(c) and c.named(_AMOUNTS), "tem valores, e o nome é de valor"),
            (lambda c: _is_amount(c) and c.share(r"[.,]\d\d?\D*$|\$") >= 0.3, "tem valores com centavos"),
        ],
    ),
    STATUS: _Kind(
        "a situação",
        lambda c: c.has_labels,
        [
            (
                lambda c: known_share(c, vocabulary.STATUSES) > known_share(c, vocabulary.TYPES),
                "tem situações conhecidas",
            ),
            (
                lambda c: c.named(_STATUSES) and not (c.named("estado state") and c.share("^[A-Z]{2}$") == 1),
                "tem poucos rótulos, e o nome é de situação",
            ),
        ],
        [_STATUSES],
    ),
    CURRENCY: _Kind(
        "a moeda", lambda c: c.has_labels, [(lambda c: set(c.labels) <= _CURRENCIES, "tem moedas")]
    ),
    TYPE: _Kind(
        "o tipo",
        lambda c: c.has_labels,
        [
            (lambda c: known_share(c, vocabulary.TYPES) >= 0.3, "tem tipos de evento conhecidos"),
            (lambda c: c.is_full and c.named(_TYPES), "tem poucos rótulos, e o nome é de tipo"),
            (
                lambda c: c.is_full and _is_worded(c) and 1 < c.distinct <= len(c.cells) / 2,
                "tem poucos rótulos",
            ),
        ],
        ["tipo tp$ type"],
    ),
    REFERENCE: _Kind(
        "a referência", _is_unique, [(_is_reference, "não repete valor, e o nome é de identificador")]
    ),
}
_LAST_RESORT = _Kind(
    "o cliente",
    lambda c: (
        c.is_full and c.share(_CODE) >= MOST and not c.named(f"{_NOT_CLIENTS} contrat agenc cep banc bank")
    ),
    [
        (
            lambda c: 3 <= c.distinct <= MOST * len(c.cells),
            "é a única coluna restante com códigos que se repetem",
        )
    ],
)
_ACCOUNT_HOLDERS = _Kind(
    "o cliente",
    lambda c: _is_id(c) and c.named(f"cli customer titular {_ACCOUNTS}") and not c.named("origem"),
    [(lambda c: _is_document(c) or 1 < c.distinct <= len(c.cells) / 2, "tem o titular ou a conta")],
)


def by_name(draft: Draft) -> None:
    """A usual name needs no mapping, unless the content is plainly something else's."""
    columns = {column.name: column for column in draft.columns}
    for name, (title, *_) in Layout(Mapeamento()).locate(columns).items():
        column = columns[title]
        if name != CLIENT or not (draft.has_client or _is_misnamed(column, draft)):
            draft.fields[name] = column
            key = "campos.data_evento (hora)" if name == HOUR else f"campos.{name}"
            draft.explain(key, title, "nome", "é um nome usual, e dispensa mapeamento")


def _is_misnamed(client: Column, draft: Draft) -> bool:
    """`Documento` is often a cheque's number, and `Cliente` a name beside the CPF."""
    if _has_documents(client):
        return not client.filled
    has_better = any(_is_id(other) and _is_document(other) for other in draft.columns)
    return (
        not client.filled
        or fold(client.name) == "documento"
        or (fold(client.name) == "cliente" and has_better)
    )


def client_of_a_bank_file(draft: Draft) -> None:
    """Its CPFs may be the other party's, and a lone account's number is not who owes."""
    if not draft.has_client:
        _choose(draft, CLIENT, _ACCOUNT_HOLDERS)


def by_content(draft: Draft, wanted: Sequence[str]) -> None:
    for name, kind in KINDS.items():
        if name in wanted and name not in draft.fields:
            _choose(draft, name, kind)
    if CLIENT in wanted and not draft.has_client and f"campos.{CLIENT}" not in draft.doubts:
        _choose(draft, CLIENT, _LAST_RESORT)


def _choose(draft: Draft, name: str, kind: _Kind) -> None:
    for stands_out, reason in kind.stands_out:
        found = [column for column in draft.free if stands_out(column) and kind.fits(column)]
        for words in kind.prefer:
            found = [column for column in found if column.named(words)] or found
        if len(found) == 1:
            examples = ", ".join(found[0].examples(3))
            draft.assign(name, found[0], "conteudo", f"{reason} ({examples})")
        elif found:
            problem = f"mais de uma coluna pode ser {kind.what}; escolha uma"
            draft.doubt(f"campos.{name}", problem, (column.name for column in found))
        if found:
            return


def _has_documents(column: Column) -> bool:
    """Even if mistyped or mangled: as free text, a client's two spellings would be two clients."""
    is_shaped = _is_document(column) or column.share(r"^(\d{11}|\d{14})$") >= MOST
    return is_shaped or column.named("cpf cnpj") or column.documents >= 0.5


def forms(draft: Draft) -> None:
    """How the client's and the date's columns are written."""
    client, date = draft.fields.get(CLIENT), draft.fields.get(DATE)
    if client and client.filled and not _has_documents(client):
        draft.state("tipo_identificador", "livre", "conteudo", f"{client.shown} não tem CPFs nem CNPJs")
    if not date:
        return
    match date.date_forms:
        case [str(form)]:
            draft.state("formato_data", form, "conteudo", f"é como se lê {', '.join(date.examples(3))}")
        case [None] if date.share(r"^(0?\d|1[0-2])[-/.](0?\d|1[0-2])[-/.]") == 1:
            reason = "nenhum dia passa de 12; se o mês vem antes, informe formato_data"
            draft.explain("formato_data", "dia antes do mês", "padrao", reason)
        case [_, _, *_]:
            problem = f"as datas de {date.shown} se leem de mais de um modo"
            draft.doubt("formato_data", problem, filter(None, date.date_forms))
    if date.share(r"(Z|[-+]\d\d:\d\d)$") < MOST:
        draft.explain("timezone", DEFAULT_ZONE, "padrao", "as datas não dizem o fuso")
