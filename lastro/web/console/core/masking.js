// Hides what looks like a CPF, as the service does in its logs.

const CPF_OR_UUID =
  /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<!\d)\d{3}[. ]?(\d{3})[. ]?(\d{3})[-./ ]?\d{2}(?!\d)/g;
const LONG_NUMBER = /(?:\d[.\-/ ]?){8,}\d/g;
const CNPJ = /^([0-9A-Z]{2})([0-9A-Z]{3})([0-9A-Z]{3})([0-9A-Z]{4})(\d{2})$/;
const CPF = /^(\d{3})(\d{3})(\d{3})(\d{2})$/;

export const mask = (text) =>
  text.replace(CPF_OR_UUID, (found, second, third) => (second ? `***.${second}.${third}-**` : found));

export const punctuated = (id) => id.replace(CPF, "$1.$2.$3-$4").replace(CNPJ, "$1.$2.$3/$4-$5");

/** It hides a mistyped CPF too. A company's CNPJ is public, and is shown. */
export const maskClient = (id) =>
  CNPJ.test(id) ? punctuated(id) : mask(id).replace(LONG_NUMBER, (found) => `***${found.slice(3, -4)}**`);
