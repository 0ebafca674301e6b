// Words that the service defines, so that they are written once.

export const { measures, monthly, phrases } = await (await fetch("console/words.json")).json();
