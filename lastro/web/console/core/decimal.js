// Exact numbers. A decimal is the text that the API wrote, and arithmetic is on BigInt.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const STAYS_AS_IT_IS = /^"|^-?\d{1,15}$/;
const PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/** JSON in which only short whole numbers become numbers. Any other keeps its digits, as a string. */
export function parseExactly(text) {
  return JSON.parse(text.replace(STRING_OR_NUMBER, (it) => (STAYS_AS_IT_IS.test(it) ? it : `"${it}"`)));
}

/** The value times 10^places, rounded half away from zero. */
export function scaled(value, places) {
  const [, sign, whole, fraction = "", exponent = "0"] = PARTS.exec(value);
  const shift = places + Number(exponent) - fraction.length;
  const digits = BigInt(whole + fraction);
  const power = 10n ** BigInt(Math.abs(shift));
  const size = shift >= 0 ? digits * power : (digits + power / 2n) / power;
  return sign ? -size : size;
}

export const cents = (value) => scaled(value, 2);

export const total = (amounts) => `${amounts.reduce((sum, amount) => sum + cents(amount), 0n)}e-2`;

export const difference = (amount, less) => `${cents(amount) - cents(less)}e-2`;
