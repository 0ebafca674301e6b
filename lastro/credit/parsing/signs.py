"""With no type column, an amount's sign picks the type and is then dropped."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from lastro.credit.parsing.cells import Parsed
from lastro.credit.parsing.movements import Movements

# The values of `raw.KIND`. A LABELLED row is from no statement, and waits for a label.
ACCOUNT, CARD, UNCLEAR, LABELLED = "conta", "cartao", "incerto", "rotulado"
CHARGES = pa.array(["compra", "tarifa", "multa"])
ADVICE = (
    'diga em tipos o que cada sinal significa: {"+": "pagamento", "-": "compra"} num extrato de conta, '
    '{"+": "compra", "-": "pagamento"} numa fatura de cartão'
)


def types_of(moved: Movements, kinds: pa.Array, stated: Mapping[str, str], labelled: pa.Array) -> Parsed:
    """`labelled` has the types that the source's own `tipos` gives to some rows, which stand."""
    positive = pc.greater_equal(moved.cents.values, 0)
    usual = pc.if_else(_is_credit(moved, kinds), "pagamento", "compra")
    told = pc.if_else(
        positive, pa.scalar(stated.get("+"), pa.string()), pa.scalar(stated.get("-"), pa.string())
    )
    types = pc.coalesce(labelled, told, usual)
    unclear = pc.and_(types.is_null(), positive.is_valid())
    return Parsed.of(types).refusing(unclear, f"sem coluna de tipo; indique-a em campos, ou {ADVICE}")


def sizes_of(moved: Movements, kinds: pa.Array, labelled: pa.Array) -> Parsed:
    """Without the sign, but for what is labelled as a charge and came back as a credit."""
    size = pc.abs(moved.cents.values)
    refund = pc.and_(pc.is_in(labelled, CHARGES), _is_credit(moved, kinds)).fill_null(False)
    return Parsed(pc.if_else(refund, pc.negate(size), size), moved.cents.problems)


def _is_credit(moved: Movements, kinds: pa.Array) -> pa.Array:
    """Null where nothing tells."""
    on_account = pc.or_(moved.directed, pc.equal(kinds, ACCOUNT).fill_null(False))
    on_card = pc.if_else(pc.equal(kinds, CARD), pc.less(moved.cents.values, 0), None)
    return pc.if_else(on_account, pc.greater_equal(moved.cents.values, 0), on_card)
