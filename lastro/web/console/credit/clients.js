// The search for a client.

import { post } from "../core/api.js";
import { form, h } from "../core/dom.js";
import { money, number } from "../core/format.js";
import { icon } from "../ui/icons.js";
import { badge, card } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";
import { clientLink } from "./client.js";
import { paged } from "./paging.js";

const PAGE = 8;

function records({ itens, client }) {
  if (!itens.length && client) return empty("Nenhum cliente encontrado", "A busca vale para o começo do CPF, CNPJ ou código.");
  if (!itens.length) return empty("Ainda não há clientes", "Eles aparecem depois da primeira atualização.");
  const columns = [
    ["Cliente", (record) => clientLink(record, client)],
    ["Saldo", (record) => money(record.saldo, record.moeda), "figure"],
    ["Total pago", (record) => money(record.total_pago, record.moeda), "figure"],
    ["Limite", (record) => money(record.limite, record.moeda), "figure"],
    ["Atrasos", ({ atrasos }) => (atrasos > 0 ? badge(number(atrasos), "warn") : number(atrasos)), "figure"],
  ];
  return table("Clientes", columns, itens);
}

export function clientsCard() {
  let searched = "";
  const list = paged(async (cursor) => {
    const client = searched;
    return { client, ...(await post("credit/records/search", { client: client || null, limit: PAGE, cursor })) };
  }, records);

  function search() {
    searched = input.value.trim();
    list.restart();
  }

  const input = h("input", {
    type: "search",
    "aria-label": "Buscar cliente",
    placeholder: "CPF, CNPJ ou código",
    maxlength: 200,
    autocomplete: "off",
    oninput: () => input.value || search(),
  });
  const actions = form("form.inline-form", search, input, h("button.button", icon("search"), "Buscar"));
  return { element: card("Clientes", { actions }, list.element), refresh: list.refresh };
}
