"""The column names and labels that need no mapping. They match in any case, accent or punctuation."""

from lastro.core.text import fold

REQUIRED = ("identificador_cliente", "data_evento", "tipo_evento", "valor_evento")

# Best first. A bare `id` is no reference: in many exports it is only the row's number.
_COLUMNS = {
    "identificador_cliente": "cpf_cnpj cpf_ou_cnpj cnpj_cpf cpf cnpj cpf_cliente cnpj_cliente "
    "documento_cliente id_cliente cliente_id codigo_cliente customer_id client_id documento cliente",
    "data_evento": "data data_hora data_e_hora data_transacao data_lancamento data_movimento "
    "data_movimentacao data_operacao event_date transaction_date date datetime timestamp data_compra "
    "data_mov dt_mov dt_movimento dt_lancamento data_lanc release_date data_contabil dt_lanc "
    "movimentacao",
    "tipo_evento": "tipo tipo_transacao tipo_lancamento tipo_movimento tipo_operacao event_type "
    "transaction_type type evento",
    "valor_evento": "valor valor_r valor_em_r valor_brl valor_transacao valor_lancamento valor_operacao "
    "amount montante value valor_em_reais valor_movimento transaction_net_amount transaction_amount "
    "valor_reais vlr vlr_r",
    "referencia_externa": "referencia ref id_externo id_transacao id_evento external_reference reference "
    "external_id transaction_id event_id",
    "status_evento": "status situacao",
    "moeda": "currency",
    "descricao": "historico description lancamento lancamentos estabelecimento title memo",
    "contrato": "numero_contrato id_contrato contract_id contract",
    "updated_at": "atualizado_em data_atualizacao",
    "saldo_corrente": "saldo saldo_r saldo_apos running_balance balance saldos saldos_r saldo_em_r "
    "saldo_parcial partial_balance",
    "valor_credito": "credito credito_r creditos creditos_r valor_credito_r entrada entrada_r entradas "
    "entradas_r credit vlr_credito",
    "valor_debito": "debito debito_r debitos debitos_r valor_debito_r saida saida_r saidas saidas_r debit "
    "vlr_debito",
    "debito_credito": "credito_debito deb_cred cred_deb d_c c_d entrada_saida",
}
IN_REAIS = list(map(fold, ("valor_r", "valor_em_r", "valor_brl", "valor_em_reais", "valor_reais", "vlr_r")))
HOUR_COLUMNS = ("hora", "horario", "time")
# Where a JSON object keeps its rows. Under any other key, a list counts only if it has our fields.
_LIST_KEYS = "data dados registros eventos transacoes lancamentos events transactions records items results"

_TYPES = {
    "pagamento": "pagamentos pagto pgto pag pago pagamento_fatura pagamento_parcela pagamento_recebido "
    "amortizacao liquidacao quitacao payment repayment",
    "estorno_pagamento": "estorno_pagto estorno_pgto pagamento_estornado pagamento_devolvido "
    "devolucao_pagamento payment_reversal",
    "compra": "compras compra_parcelada compra_a_vista purchase",
    "emprestimo": "emprestimos financiamento desembolso liberacao_credito loan",
    "juros": "juro juros_mora encargos interest",
    "multa": "multas multa_por_atraso multa_atraso late_fee penalty fine",
    "tarifa": "tarifas taxa taxas anuidade iof fee",
    "estorno": "estornos estorno_compra devolucao reembolso refund chargeback",
    "desconto": "descontos abatimento discount",
    "alteracao_limite": "limite novo_limite ajuste_limite mudanca_limite limit_change",
    "atraso": "em_atraso atrasado inadimplencia overdue",
    "vencimento": "parcela_a_vencer due",
    "renegociacao": "renegociado acordo renegotiation",
}

_STATUSES = {
    "confirmado": "confirmada efetivado efetivada concluido concluida aprovado aprovada liquidado liquidada "
    "pago paga processado processada compensado compensada sucesso ok confirmed completed approved "
    "settled posted paid success succeeded",
    "pendente": "aguardando agendado agendada processando em_processamento em_analise pending processing "
    "scheduled",
    "cancelado": "cancelada anulado anulada recusado recusada negado negada cancelled canceled voided "
    "declined failed",
}

_CURRENCIES = {"BRL": "R$ real reais", "USD": "US$ dolar dolares", "EUR": "€ euro euros", "GBP": "£"}


def _index(groups: dict[str, str]) -> dict[str, str]:
    return {fold(word): ours for ours, words in groups.items() for word in (ours, *words.split())}


COLUMNS = {field: [fold(name) for name in (field, *names.split())] for field, names in _COLUMNS.items()}
LIST_KEYS = _LIST_KEYS.split()
TYPES = _index(_TYPES)
STATUSES = _index(_STATUSES)
# On a statement, what was sent or received has happened.
STATEMENT_STATUSES = STATUSES | {
    stem + ending: "confirmado" for stem in ("enviad", "recebid", "realizad", "efetuad") for ending in "oa"
}
CURRENCIES = _index(_CURRENCIES)
