"""Tells Portuguese from English by the words outside quotations."""

from data_contracts.browser_plan import MAX_INSTRUCTION_CHARS, Language
from lastro.browser.planner.tokens import tokenise

_ENGLISH = """
    the and then to in into on of from with for that is it please my if not all at this what how open go
    visit navigate browse search look click double-click tap press hit type enter write fill set change
    clear log sign select choose pick check tick uncheck hover focus scroll wait extract read get take
    capture download upload attach submit send back switch close expand confirm accept dismiss verify ensure
    make buy pay find add create delete remove tell show book drag copy paste use screenshot button field
    page row first second last seconds title text username password down up
"""
_PORTUGUESE = """
    o os e eh de da dos das em no na nos para pra por com que se um uma depois seguida favor meu minha nao
    mais ao botao campo pagina tela linha aba primeiro segundo ultimo segundos titulo texto usuario senha
    qual como faca faz fazer va vai ir abra abre abrir leia ler extraia extrair escreva escrever insira
    inserir preencha preencher escolha escolher clique clica clicar marque marcar desmarque desmarcar busque
    buscar verifique verificar confira conferir diga
"""
_REGULAR = """
    acess visit naveg pesquis procur pression apert digit entr selecion rol esper aguard tir baix anex envi
    volt troc mud fech confirm aceit compr pag encontr ach cri adicion pass limp
"""
_VOTES = {
    **{stem + ending: -1 for stem in _REGULAR.split() for ending in ("e", "a", "ar")},
    **dict.fromkeys(_ENGLISH.split(), 1),
    **dict.fromkeys(_PORTUGUESE.split(), -1),
}


def language_of(text: str) -> Language:
    """Portuguese when unclear. The first word weighs most: names on the page may be in the other language."""
    votes = [_VOTES[token.word] for token in tokenise(text[:MAX_INSTRUCTION_CHARS]) if token.word in _VOTES]
    return "en" if votes and sum(votes) + 2.5 * votes[0] > 0 else "pt"
