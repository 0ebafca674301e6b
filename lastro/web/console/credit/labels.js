// The credit contracts' names, as an analyst says them.

import { mask } from "../core/masking.js";

export const TYPES = {
  pagamento: "Pagamento",
  estorno_pagamento: "Estorno de pagamento",
  compra: "Compra",
  emprestimo: "Empréstimo",
  juros: "Juros",
  multa: "Multa",
  tarifa: "Tarifa",
  estorno: "Estorno",
  desconto: "Desconto",
  alteracao_limite: "Alteração de limite",
  atraso: "Atraso",
  vencimento: "Vencimento",
  renegociacao: "Renegociação",
};

export const FIELDS = {
  identificador_cliente: "Cliente",
  data_evento: "Data",
  tipo_evento: "Tipo",
  valor_evento: "Valor",
  referencia_externa: "Referência",
  status_evento: "Situação",
  moeda: "Moeda",
  descricao: "Descrição",
  contrato: "Contrato",
  updated_at: "Atualizado em",
  saldo_corrente: "Saldo corrente",
};

/** A rejection starts with the field at fault. */
export const reason = (text) => mask(text).replace(/^\w+(?=:)/, (name) => FIELDS[name] ?? name);

export const placeOf = ({ id_fonte, arquivo, linha }) =>
  [id_fonte, arquivo && mask(arquivo.split(/[\\/]/).at(-1)), linha != null && `linha ${linha}`].filter(Boolean).join(" · ");
