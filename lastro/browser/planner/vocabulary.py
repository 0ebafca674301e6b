"""The words of the grammar, without case or accents, in the notation of `phrases`. Longer wordings first."""

from data_contracts.browser_plan import Role


def _any(words: str) -> str:
    return " | ".join(word.replace("_", " ") for word in words.split())


VERBS = {
    "OPEN": _any(
        "abra abre abrir acesse acessa acessar visite visita visitar navegue navega navegar va vai ir "
        "carregue carregar open_up open visit navigate browse go head load"
    ),
    "SEARCH": _any("pesquise pesquisa pesquisar busque busca buscar procure procura procurar search look_up"),
    "CLICK": _any("clique clica clicar toque tocar de_um_clique click tap"),
    "DOUBLE_CLICK": _any(
        "double-click double_click doubleclick de_um_duplo_clique de_duplo_clique de_dois_cliques "
        "duplo_clique "
        "clique_duas_vezes clicar_duas_vezes clique_duplo"
    ),
    "PRESS": _any("pressione pressiona pressionar aperte aperta apertar tecle teclar press hit push"),
    "TYPE": _any(
        "digite digita digitar escreva escreve escrever insira insere inserir informe informar "
        "coloque coloca "
        "colocar type enter write input put insert"
    ),
    "FILL": _any("preencha preenche preencher fill_in fill_out fill"),
    "SET": _any("defina definir ajuste ajustar mude mudar altere alterar set change"),
    "CLEAR": _any("limpe limpa limpar esvazie esvaziar clear empty"),
    "ENTER": _any("entre entra entrar"),
    "LOG_IN": "(faca | faz | fazer | efetue | efetuar) [o] (login | logon) | "
    + _any("logue-se logue logar autentique-se log_in log_on login sign_in log_into sign_into"),
    "SELECT": _any("selecione seleciona selecionar escolha escolhe escolher select choose pick"),
    "CHECK": _any("marque marca marcar assinale assinalar check tick"),
    "UNCHECK": _any("desmarque desmarca desmarcar uncheck untick deselect unselect"),
    "HOVER": "(passe | passa | passar | pare | posicione) o (mouse | cursor) | hover | mouse over",
    "FOCUS": _any("foque focar focus"),
    "SCROLL": _any("role rola rolar scroll"),
    "WAIT": _any("espere espera esperar aguarde aguarda aguardar wait"),
    "READ": _any("extraia extrai extrair leia ler obtenha obter pegue pega pegar extract read get grab"),
    "CAPTURE": _any("tire tira tirar faca faz fazer capture captura capturar take screenshot print printe"),
    "DOWNLOAD": "(faca | faz | fazer) [o] download | " + _any("baixe baixa baixar download"),
    "UPLOAD": "(faca | faz | fazer) [o] upload | " + _any("anexe anexa anexar upload attach"),
    "SUBMIT": _any("envie envia enviar submeta submeter submit send"),
    "BACK": _any("volte volta voltar retorne retornar go_back navigate_back back return"),
    "SWITCH": _any("troque troca trocar alterne alternar mude muda mudar switch"),
    "CLOSE": _any("feche fecha fechar close"),
    "EXPAND": _any("expanda expande expandir expand"),
    "ACCEPT": _any("confirme confirma confirmar aceite aceita aceitar confirm accept"),
    "DISMISS": _any(
        "cancele cancela cancelar recuse recusar dispense dispensar dismiss cancel reject decline"
    ),
    "VERIFY": _any(
        "verifique verifica verificar confira confere conferir confirme confirmar garanta garantir "
        "cheque checar "
        "certifique-se valide validar verify check confirm ensure assert make_sure expect"
    ),
}
# Verbs that start a command which the grammar cannot plan. They are never taken as part of a name or a text.
_GOALS = _any(
    "compre comprar pague pagar apague apagar exclua excluir remova remover adicione adicionar crie "
    "criar ache "
    "achar encontre encontrar descubra descobrir diga dizer mostre mostrar me resuma resumir "
    "compare comparar "
    "salve salvar reserve reservar agende agendar responda responder arraste arrastar ordene "
    "ordenar saia sair "
    "cadastre cadastrar edite editar transfira transferir publique publicar veja ver repita repetir tente "
    "buy pay delete remove add create find tell show summarize summarise save book reply drag sort order "
    "edit transfer publish see repeat try make give do don't dont never nao nunca use copy paste copie cole"
)

ROLES: dict[Role, str] = {
    "submit": "submit button | botao de (envio | enviar | submit)",
    "search": "search (box | field | bar | input) | (campo | caixa | barra) de (busca | pesquisa)",
    "textarea": "textarea | text area | area de texto",
    "checkbox": "checkbox | check box | caixa de (selecao | marcacao) | caixinha",
    "radio": "radio button | radio | botao de (opcao | radio)",
    "dialog": "dialog (box | window) | dialog | modal | popup | pop-up | (caixa | janela) de "
    "dialogo | dialogo",
    "select": "(dropdown | drop-down | select | scroll) (list | menu | box) | dropdown | drop-down "
    "| combobox | "
    "combo | listbox | list | lista suspensa | menu suspenso | lista | seletor",
    "file": "(file | upload) (field | input) | campo de (arquivo | upload)",
    "field": "(text | input) (field | box | input) | textbox | textfield | field | input | box | "
    "(campo | caixa) de texto | campo | caixa",
    "button": "button | botao | icon | icone",
    "link": "link | hyperlink",
    "option": "option | opcao",
    "slider": "slider | controle deslizante",
    "tab": "tab | aba | guia",
    "menuitem": "menu item | item (de | do) menu | menu",
    "section": "section | secao",
    "form": "form | formulario",
    "heading": "heading | header | cabecalho",
    "image": "image | picture | imagem | figura",
    "table": "table | tabela",
    "row": "row | linha",
    "cell": "cell | celula",
    "item": "item",
}
# These are rarely part of an element's own text, as the others are in "Add item" or "New tab".
PLAIN_ROLES: frozenset[Role] = frozenset(
    {"button", "link", "field", "checkbox", "radio", "textarea", "select"}
)
CONTAINERS: frozenset[Role] = frozenset({"dialog", "form", "table", "section", "row", "item"})

_ENGLISH_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_PORTUGUESE_ORDINALS = "primeir segund terceir quart quint sext setim oitav non decim"
ORDINALS = {
    **{word: place for place, word in enumerate(_ENGLISH_ORDINALS.split(), 1)},
    **{stem + end: place for place, stem in enumerate(_PORTUGUESE_ORDINALS.split(), 1) for end in "oa"},
    **{f"{place}{end}": place for place in range(1, 32) for end in ("st", "nd", "rd", "th", "o", "a", "°")},
    "last": -1,
    "ultimo": -1,
    "ultima": -1,
    "penultimate": -2,
    "penultimo": -2,
    "penultima": -2,
}
NUMBERS = {
    **{word: n for n, word in enumerate(["one", "two", "three", "four", "five"], 1)},
    **{word: n for n, word in enumerate(["um", "dois", "tres", "quatro", "cinco"], 1)},
    "a": 1,
    "uma": 1,
    "duas": 2,
    "ten": 10,
    "dez": 10,
}
KEYS = {
    **{key.lower(): key for key in ("Enter", "Tab", "Escape", "Backspace", "Delete", "Home", "End", "Space")},
    **{f"f{n}": f"F{n}" for n in range(1, 13)},
    "return": "Enter",
    "esc": "Escape",
    "del": "Delete",
    "espaco": "Space",
    "spacebar": "Space",
    "space bar": "Space",
    "barra de espaco": "Space",
    **{f"page{gap}{way.lower()}": f"Page{way}" for way in ("Up", "Down") for gap in ("", " ")},
    **{
        wording: f"Arrow{way.title()}"
        for way, lado in {"up": "cima", "down": "baixo", "left": "esquerda", "right": "direita"}.items()
        for wording in (
            f"arrow{way}",
            f"arrow {way}",
            f"{way} arrow",
            f"seta para {lado}",
            f"seta para a {lado}",
        )
    },
}
MODIFIERS = {
    "ctrl": "Control",
    "control": "Control",
    "shift": "Shift",
    "alt": "Alt",
    "cmd": "Meta",
    "meta": "Meta",
}

CLASSES = {
    **VERBS,
    "VERB": " | ".join(f"${name}" for name in VERBS),
    "GOAL": _GOALS,
    "ROLE": " | ".join(ROLES.values()),
    "ORDINAL": " | ".join(ORDINALS),
    "NUMBER": " | ".join(["#", *NUMBERS]),
    "THE": _any("the o a os as"),
    "IN": _any("into in on onto inside within at em no na nos nas dentro_do dentro_da dentro_de"),
    "OF": _any("of from de do da dos das"),
    "TO": _any("to para pra pro ao ate"),
    "WITH": _any("with using com usando"),
    "AND": ", and | , e | , | and | e",
    "THEN": _any(
        "then after_that afterwards finally depois_disso depois em_seguida a_seguir entao por_fim por_ultimo "
        "finalmente"
    ),
    "PLEASE": _any("please por_favor por_gentileza pf pfv thanks thank_you obrigado obrigada"),
    "OPENER": "$PLEASE | $THEN | (can | could | would) you | i (want | need) you to | [voce] (pode "
    "| poderia) | "
    "[eu] (quero | preciso) que [voce] | "
    + _any("kindly now first next also agora primeiro tambem favor and e"),
    "NAMED": "(labeled | labelled | named | called | titled | marked) [as] | that (says | reads) | "
    "with [the] (text | label | name | title) | com [o] (texto | rotulo | nome | titulo) | que diz | "
    + _any("chamado chamada escrito intitulado"),
    "CONTAINING": "containing | that contains | contendo | que (contem | contenha)",
    "IS": _any("is_equal_to is equals reads = eh_igual_a e_igual_a eh e seja for"),
    "HOLDS": _any("contains includes has shows says displays contem inclui tem mostra exibe diz contenha"),
    "APPEARS": "(is | be | becomes) (visible | shown | displayed | present) | (esta | fique | "
    "ficar) visivel | "
    + _any("appears appear appeared exists shows_up show_up aparece aparecer apareca apareceu existe"),
    "VANISHES": "(is | be) (gone | hidden) | "
    + _any(
        "disappears disappear disappeared go_away sumir suma some sumiu desaparecer desapareca desapareceu"
    ),
    "NOT": _any("does_not doesn't nao not"),
    "PAGE": _any("web_page page screen pagina tela"),
    "SITE": _any("website site page url address pagina endereco portal"),
    "TEXT": _any("text word words value number message phrase texto palavra valor numero mensagem frase"),
    "USER": _any("username user_name user login email e-mail nome_de_usuario usuario cpf"),
    "PASSWORD": _any("password passphrase passcode senha"),
    "DIALOG": "confirmation dialog | "
    + _any("confirmation alert prompt confirmacao alerta aviso")
    + " | "
    + ROLES["dialog"],
    # Unquoted words that make a command depend on something, or leave the choice to us.
    "CONDITION": _any(
        "if unless when whenever until while otherwise except but without before after because twice again "
        "se caso quando enquanto senao exceto mas sem antes apos porque novamente de_novo vezes times"
    )
    + " | $THEN",
    "CHOICE": "(mais | menos | most | least) ~ | "
    + _any(
        "not nao never nunca or ou all every each any some todos todas cada qualquer algum alguma "
        "nothing nada "
        "everything tudo that which whose que cujo cuja best worst cheapest lowest highest largest smallest "
        "biggest longest shortest newest oldest latest greatest nearest closest melhor pior maior menor"
    ),
    "POINTER": _any(
        "it them this these those there something anything my your his her our their an "
        "ele ela nele nela isso isto esse essa este esta aquele aquela algo meu minha meus minhas "
        "seu sua um uma"
    ),
}
