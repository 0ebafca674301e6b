// Numbers and times as a Brazilian reads them, in Brasília time.

import { scaled } from "./decimal.js";

export const NONE = "—";
const SYMBOLS = { BRL: "R$", USD: "US$", EUR: "€" };
const SCALES = [["tri", 12], ["bi", 9], ["mi", 6]];
const SPANS = [[172_800, 86_400, "dias"], [3600, 3600, "h"], [60, 60, "min"], [0, 1, "s"]];

const inBrasilia = (options) => new Intl.DateTimeFormat("pt-BR", { timeZone: "America/Sao_Paulo", ...options });
const DAY = inBrasilia({ dateStyle: "short" });
const MINUTE = inBrasilia({ timeStyle: "short" });
const SECOND = inBrasilia({ timeStyle: "medium" });
const MONTH = inBrasilia({ month: "long", year: "numeric" });

export function number(value, places = 0) {
  if (value == null) return NONE;
  const units = scaled(value, places);
  const digits = String(units).replace("-", "").padStart(places + 1, "0");
  const point = digits.length - places;
  const whole = digits.slice(0, point).replace(/\B(?=(\d{3})+$)/g, ".");
  return `${units < 0n ? "−" : ""}${whole}${places ? `,${digits.slice(point)}` : ""}`;
}

const withSymbol = (text, currency) => text.replace(/^−?/, (sign) => `${sign}${SYMBOLS[currency] ?? currency}\u00a0`);

export const money = (value, currency = "BRL", places = 2) =>
  value == null ? NONE : withSymbol(number(value, places), currency);

/** A market figure in its unit, such as `BRL por ação`, `% a.a.` or `x`. */
export function figure(value, unit) {
  const [currency, ...rest] = unit.split(" ");
  if (unit.startsWith("%")) return `${number(value, unit === "% a.d." ? 4 : 2)}${unit}`;
  if (unit === "x") return number(value, 2);
  if (!SYMBOLS[currency]) return `${number(value, unit === "unidades" ? 0 : 2)} ${unit}`;
  const size = Math.abs(value);
  const [name, power] = SCALES.find(([, power]) => size >= 10 ** power) ?? [];
  const hasFractionsOfACent = scaled(value, 8) % 1_000_000n !== 0n;
  const places = !hasFractionsOfACent || size >= 10 ? 2 : size < 0.01 ? 8 : 4;
  const shown = name ? `${scaled(value, 2)}e-${power + 2}` : value;
  return [money(shown, currency, places), name, ...rest].filter(Boolean).join(" ");
}

export const percent = (rate) => (rate == null ? NONE : `${number(rate, 1).replace(",0", "")}%`);

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

const isADay = (stamp) => typeof stamp === "string" && stamp.length === 10;

/** A bare day is taken at its noon, so that no zone moves it. */
export const instant = (stamp) => new Date(isADay(stamp) ? `${stamp}T12:00:00-03:00` : stamp);

export const day = (stamp) => (stamp == null ? NONE : DAY.format(instant(stamp)));

export const minute = (stamp) => MINUTE.format(instant(stamp));

export const clock = (stamp) => SECOND.format(instant(stamp));

export const moment = (stamp) => (stamp == null || isADay(stamp) ? day(stamp) : `${day(stamp)} ${minute(stamp)}`);

/** An event that came with no time of day is stored at midnight. */
export const dated = (stamp) => moment(stamp).replace(" 00:00", "");

export const monthName = (stamp) => MONTH.format(instant(stamp));

export const thisMonth = () => day(Date.now()).split("/").reverse().slice(0, 2).join("-");

export function age(seconds) {
  const [, size, name] = SPANS.find(([least]) => Math.max(seconds, 0) >= least);
  return seconds < 1 ? "agora" : `há ${Math.floor(seconds / size)} ${name}`;
}

export const ago = (stamp) => (stamp == null ? NONE : age((Date.now() - instant(stamp)) / 1000));

export function duration(milliseconds) {
  if (milliseconds == null) return NONE;
  if (milliseconds < 1000) return `${number(milliseconds)} ms`;
  return milliseconds < 120_000 ? `${number(milliseconds / 1000, 1)} s` : `${number(milliseconds / 60_000)} min`;
}
