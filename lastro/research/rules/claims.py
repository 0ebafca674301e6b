"""A move that a question takes for a fact: which assets it is about, and whether it was observed."""

from decimal import Decimal

from data_contracts.research import AlegacaoConferida
from data_contracts.research_plan import Alegacao, PlanoPesquisa
from lastro.core.text import unaccented
from lastro.research.language import find_assets

_TOLERANCE = Decimal("0.5")
_NOUNS = ("queda", "alta", "tombo", "baixa", "subida")


def claimed_of(plan: PlanoPesquisa, studied: list[str]) -> list[str]:
    """In "PETR4 caiu 3% e o dólar subiu", the fall is not the dollar's."""
    if not plan.alegacao or len(studied) < 2:
        return studied
    move = unaccented(plan.alegacao.texto).split()[0]
    before, found, after = unaccented(plan.objetivo).partition(move)
    if move.endswith("m"):  # "caíram"
        return _named(before, studied) or studied
    if move in _NOUNS and not before.endswith(("em ", "teve ", "com ")):  # "a queda de 3% da PETR4"
        return _named(after, studied)[:1] or studied[:1]
    return (_named(before, studied)[-1:] if found else []) or studied[:1]


def _named(text: str, studied: list[str]) -> list[str]:
    return [asset.codigo for asset in find_assets(text) if asset.codigo in studied]


def checked(claim: Alegacao, observed: Decimal | None) -> AlegacaoConferida:
    """A claim holds if the direction is right, and its figure is within half a point or a tenth of itself."""
    holds = None
    if observed is not None:
        holds = observed > 0 if claim.direcao == "alta" else observed < 0
        if (claimed := claim.variacao_percentual) is not None:
            holds = holds and abs(observed - claimed) <= max(_TOLERANCE, abs(claimed) / 10)
    return AlegacaoConferida(**dict(claim), variacao_observada=observed, confere=holds)
