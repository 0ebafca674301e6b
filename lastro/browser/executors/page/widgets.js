// Controls that a script draws: the number of a slider or a spinner, and a calendar.

const MONTHS = ["en", "pt"].map((language) =>
  [...Array(12).keys()].map((month) => folded(new Date(2000, month).toLocaleString(language, { month: "long" }))));
const EARLIER = /\b(prev|previous|anterior)\b|^[‹<←]$/;
const LATER = /\b(next|proximo|seguinte)\b|^[›>→]$/;

const asNumber = (text) => (/^-?\d+([.,]\d+)?$/.test(squeezed(text)) ? Number(squeezed(text).replace(",", ".")) : null);

// A slider that states no value may show it alone beside its handle or its track. That is `isGuessed`.
api.number = async (number) => {
  await nextFrame();
  const element = api.node(number);
  if (!element || !(roleOf(element) === "slider" || isSpinner(element))) return null;
  const stated = element.localName === "input" ? element.value : element.ariaValueNow;
  if (stated !== null) return { value: stated === "" ? 0 : asNumber(stated), isGuessed: stated === "" };
  const track = element.parentElement;
  const shown = [element, track.nextElementSibling, track.previousElementSibling].filter(Boolean)
    .map((each) => asNumber(ownText(each))).filter((value) => value !== null);
  return { value: shown.length === 1 ? shown[0] : null, isGuessed: true };
};

// The month's own days, without those of its neighbours.
function daysOf(grid) {
  const cells = [...grid.querySelectorAll("td, [role=gridcell]")].filter((cell) => /^\d\d?$/.test(squeezed(ownText(cell))));
  const days = [];
  for (const cell of cells) if (Number(ownText(cell)) === days.length + 1) days.push(cell);
  return days.length >= 28 ? days : null;
}

// Counted from January of year 0.
function monthOf(box) {
  const chosen = [...box.querySelectorAll("select")].map((select) => select.selectedOptions[0]?.label);
  const words = folded([...chosen, ownText(box)].join(" ")).split(/[^\p{L}\p{N}]+/u);
  const year = words.find((word) => /^\d{4}$/.test(word));
  const months = words.flatMap((word) => MONTHS.map((names) => names.findIndex((name) => name === word || name.slice(0, 3) === word)));
  const month = months.find((index) => index >= 0);
  return year && month !== undefined ? 12 * Number(year) + month : null;
}

// What to press next in the open calendar: the day if its month is shown, else the way to that month.
api.calendar = (year, month, day) => {
  const sheets = [...elements()].filter((element) => roleOf(element) === "table" && isVisible(element) && daysOf(element))
    .map((grid) => ({ grid, box: closest(grid, (each) => monthOf(each) !== null) })).filter((sheet) => sheet.box);
  if (!sheets.length) return null;
  const wanted = 12 * year + month - 1;
  const sheet = sheets.find(({ box }) => monthOf(box) === wanted);
  const shown = monthOf((sheet ?? sheets[0]).box);
  const [way, other] = wanted < shown ? [EARLIER, LATER] : [LATER, EARLIER];
  const turns = (element) => namesOf(element).map(folded).some((name) => way.test(name) && !other.test(name) && !/\d|year|\bano\b/.test(name));
  const arrowIn = (box) => [...elements(box)].find((element) => isVisible(element) && turns(element) && !element.querySelector("table"));
  const { box } = sheets[0];
  const element = sheet ? daysOf(sheet.grid)[day - 1] : arrowIn(box) ?? (sheets.length > 1 && arrowIn(box.parentElement));
  return { shown, isDay: Boolean(sheet), number: element ? numberOf(element) : null, description: element ? describe(element) : null };
};
