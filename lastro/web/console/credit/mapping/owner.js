// The first question about a file that names no CPF or CNPJ: whose events are these?

import { h } from "../../core/dom.js";
import { choice, field, select } from "../../ui/parts.js";

export const CLIENT = "identificador_cliente";

export const guessOf = (proposal, key) => proposal.palpites.find(({ chave }) => chave === key);

/** A column of codes may as well be a statement's document numbers, so only the analyst can vouch for it. */
export const knowsTheClient = (proposal) =>
  Boolean(guessOf(proposal, `campos.${CLIENT}`)) && !guessOf(proposal, "tipo_identificador") && !proposal.conferencia.erro;

/** `answer()` gives a `client`, or a `column` and whether it `hasCodes`, or the file that is a `list`. */
export function ownerQuestion(proposal) {
  const client = h("input", { required: true, maxlength: 100, autocomplete: "off", pattern: ".*\\S.*" });
  const column = select([["", "Escolha…"], ...proposal.colunas.map((name) => [name, name])], { required: true });
  const kind = select({ cpf_cnpj: "CPFs ou CNPJs", livre: "Códigos próprios" });
  const list = h("input", { type: "file", required: true });
  column.value = guessOf(proposal, `campos.${CLIENT}`)?.valor ?? "";
  kind.value = guessOf(proposal, "tipo_identificador")?.valor ?? "cpf_cnpj";

  const ways = [
    {
      label: ["De um só cliente", "Como num extrato de conta ou numa fatura."],
      fields: [field("CPF ou CNPJ do cliente", client)],
      answer: () => ({ client: client.value.trim() }),
    },
    {
      label: ["De vários, e uma coluna diz qual", "Cada linha traz o seu cliente."],
      fields: [field("Coluna do cliente", column), field("O que ela traz", kind)],
      answer: () => ({ column: column.value, hasCodes: kind.value === "livre" }),
    },
    {
      label: ["De vários, e outro arquivo diz qual", "Como num retorno CNAB."],
      fields: [field("Lista de clientes", list, "Com as colunas cpf e nosso_numero, ou cpf e seu_numero.")],
      answer: () => ({ list: list.files[0] }),
    },
  ];
  const groups = ways.map(({ fields }) => h("fieldset.fields", { hidden: true, disabled: true }, fields));
  const chosen = () => Number(element.querySelector(":checked[type=radio]").value);
  const onchange = () => groups.forEach((group, index) => (group.hidden = group.disabled = index !== chosen()));
  const element = h(
    "fieldset.stack.tight",
    { onchange },
    h("legend", "De quem são os eventos?"),
    ways.map(({ label }, index) => [choice("owner", index, ...label), groups[index]]),
  );
  return { element, answer: () => ways[chosen()].answer() };
}
