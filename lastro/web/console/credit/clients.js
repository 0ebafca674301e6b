// The search for a client, and the list of who is late.

import { post } from "../core/api.js";
import { form, h } from "../core/dom.js";
import { money, NONE } from "../core/format.js";
import { icon } from "../ui/icons.js";
import { card, goTo, select } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";
import { clientLink } from "./client.js";
import { FILTERS, lateness } from "./lateness.js";
import { paged } from "./paging.js";

const PAGE = 8;

function records({ itens, client, isNarrowed }) {
  if (!itens.length && isNarrowed) return empty("Nenhum cliente nessa faixa");
  if (!itens.length && client) return empty("Nenhum cliente encontrado", "A busca vale para o começo do CPF, CNPJ ou código.");
  if (!itens.length) return empty("Ainda não há clientes", "Eles aparecem depois da primeira atualização.");
  const columns = [
    ["Cliente", (record) => clientLink(record, client)],
    ["Saldo", (record) => money(record.saldo, record.moeda), "figure"],
    ["Total pago", (record) => money(record.total_pago, record.moeda), "figure"],
    ["Limite", (record) => money(record.limite, record.moeda), "figure"],
    ["Vencido", (record) => (record.dias_atraso ? money(record.valor_em_atraso, record.moeda) : NONE), "figure"],
    ["Atraso", lateness, "figure"],
  ];
  return table("Clientes", columns, itens);
}

export function clientsCard() {
  let searched = "";
  const filters = { Todos: {}, ...FILTERS };
  const names = Object.fromEntries(Object.keys(filters).map((name) => [name, name]));
  const filter = select(names, { "aria-label": "Filtrar por atraso", onchange: () => list.restart() });
  const list = paged(async (cursor) => {
    const [client, isNarrowed] = [searched, filter.selectedIndex > 0];
    const asked = { client: client || null, ...filters[filter.value], limit: PAGE, cursor };
    return { client, isNarrowed, ...(await post("credit/records/search", asked)) };
  }, records);

  function search() {
    searched = input.value.trim();
    if (searched) filter.selectedIndex = 0; // else a client who is not late would seem not to exist
    list.restart();
  }

  function narrowTo(name, bounds) {
    if (!filters[name]) filter.append(h("option", { value: name }, name));
    filters[name] ??= bounds;
    [filter.value, input.value] = [name, ""];
    search();
    goTo(element);
  }

  const input = h("input", {
    type: "search",
    "aria-label": "Buscar cliente",
    placeholder: "CPF, CNPJ ou código",
    maxlength: 200,
    autocomplete: "off",
    oninput: () => input.value || search(),
  });
  const actions = [filter, form("form.inline-form", search, input, h("button.button", icon("search"), "Buscar"))];
  const element = card("Clientes", { actions }, list.element);
  return { element, refresh: list.refresh, list: narrowTo };
}
