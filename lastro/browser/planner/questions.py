"""What to ask about a command that was not understood."""

from data_contracts.browser_plan import Language
from lastro.browser.planner.phrases import Phrase
from lastro.core.masking import printable

_LONGEST_QUOTE = 120
# By how the command starts: a wording that works, in Portuguese and in English.
_EXAMPLES = {
    "$LOG_IN": (
        'faça login com usuário "ana" e senha {{secret:SENHA}}',
        'log in with user "ana" and password {{secret:PASSWORD}}',
    ),
    "$OPEN | $ENTER": ("abra https://example.com", "open https://example.com"),
    "$SEARCH": ('pesquise por "taxa selic"', 'search for "interest rates"'),
    "$TYPE | $FILL | $SET | $CLEAR": ('digite "Ana" no campo "Nome"', 'type "Ana" into the "Name" field'),
    "$SELECT": ('selecione "Bahia" na lista "Estado"', 'select "Ohio" from the "State" list'),
    "$VERIFY": ('verifique se o texto contém "Salvo"', 'verify that the text contains "Saved"'),
    "$CHECK | $UNCHECK": ('marque a caixa "Aceito"', 'check the "I agree" checkbox'),
    "$SCROLL": ("role até o fim", "scroll to the bottom"),
    "$WAIT": ('espere o texto "Pronto" aparecer', 'wait for the text "Done"'),
    "$READ": ("extraia o texto da primeira tabela", "extract the text of the first table"),
    "$COPY | $PASTE": (
        'copie o valor de "Total" para o campo "Valor"',
        'copy the value of "Total" to the "Amount" field',
    ),
    "$DOWNLOAD": ('baixe o link "Relatório"', 'download the "Report" link'),
    "$UPLOAD": ('anexe "nota.pdf" no campo "Arquivo"', 'upload "invoice.pdf" to the "File" field'),
}
_ANY = ('clique no botão "Salvar"', 'click the "Save" button')
_QUESTIONS = {
    "pt": "Não entendi “{part}”. Pode dizer isso como um comando explícito, por exemplo: {example}?",
    "en": "I did not understand “{part}”. Can you say it as an explicit command, such as: {example}?",
}
TOO_LONG = {
    "pt": "A instrução é longa demais. Pode dividi-la em instruções menores?",
    "en": "The instruction is too long. Can you split it into shorter ones?",
}


def question_about(clause: Phrase, language: Language) -> str:
    portuguese, english = next((pair for start, pair in _EXAMPLES.items() if clause.opening(start)), _ANY)
    part = printable(clause.typed)
    if len(part) > _LONGEST_QUOTE:
        part = part[:_LONGEST_QUOTE].rpartition(" ")[0] + "…"  # at a space: half a CPF would not be masked
    return _QUESTIONS[language].format(part=part, example=portuguese if language == "pt" else english)
