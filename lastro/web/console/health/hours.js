// Successes and failures, hour by hour.

import { h, svg } from "../core/dom.js";
import { day, minute, moment, number } from "../core/format.js";
import { frame, valueAxis } from "../ui/axes.js";
import { disclosure } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";

const HEIGHT = 190;
const PIXELS_PER_LABEL = 90;
const WIDEST_BAR = 36;
const COLUMNS = [
  ["Hora", (hour) => moment(hour.inicio)],
  ["Sucessos", (hour) => number(hour.sucessos), "figure"],
  ["Falhas", (hour) => number(hour.falhas), "figure"],
];

export const summed = (outcomes, key) => outcomes.reduce((sum, outcome) => sum + (outcome?.[key] ?? 0), 0);

function columns(hours, width) {
  const heights = hours.map((hour) => hour.sucessos + hour.falhas);
  const { grid, left, right, y } = valueAxis([0, ...heights], width, HEIGHT, { unit: "execuções", smallestStep: 1 });
  const slot = (right - left) / hours.length;
  const thickness = Math.min(slot * 0.72, WIDEST_BAR);
  const labelEvery = Math.ceil(PIXELS_PER_LABEL / slot);
  const label = ({ inicio }) => (hours.length > 48 ? `${day(inicio).slice(0, 5)} ${minute(inicio)}` : minute(inicio));

  function column(hour, index) {
    const x = left + slot * (index + 0.5);
    const bar = (tone, from, to) =>
      svg(`rect.${tone}`, { x: x - thickness / 2, width: thickness, y: y(to), height: y(from) - y(to) });
    const anchor = right - x < 30 ? "end" : "middle";
    return [
      svg(
        "g",
        svg("title", `${moment(hour.inicio)}: ${hour.sucessos} com sucesso, ${hour.falhas} com falha`),
        bar("accent", 0, hour.sucessos),
        bar("bad", hour.sucessos, heights[index]),
      ),
      (hours.length - 1 - index) % labelEvery === 0 && svg("text", { x, y: HEIGHT - 5, "text-anchor": anchor }, label(hour)),
    ];
  }

  return [grid, hours.map(column)];
}

export function hoursChart({ serie }) {
  const busy = serie.filter((hour) => hour.sucessos + hour.falhas);
  if (!busy.length) return empty("Nada executou neste período", "Perguntas, comandos e atualizações de crédito aparecem aqui.");
  const [successes, failures] = [number(summed(serie, "sucessos")), number(summed(serie, "falhas"))];
  const key = (tone, text) => h("span", h(`span.swatch.${tone}`), text);
  return h(
    "figure.chart",
    h("figcaption.legend", key("accent", `Sucessos: ${successes}`), key("bad", `Falhas: ${failures}`)),
    frame(HEIGHT, `Execuções por hora: ${successes} com sucesso e ${failures} com falha.`, (width) => columns(serie, width)),
    disclosure("Ver os valores em tabela", table("Execuções por hora", COLUMNS, busy, { compact: true })),
  );
}
