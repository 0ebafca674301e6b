import { svg } from "../core/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  credit: "M4 20V11M10 20V4M16 20v-6M21 20H3",
  chat: "M4 5h16v11H10l-4.5 4v-4H4z",
  health: "M3 12h4l3-7 4 14 3-7h4",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  outside: "M14 5h5v5M19 5l-8 8M17 14v5H5V7h5",
  good: `${RING}M8 12.5l3 3 5-6`,
  warn: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  bad: `${RING}M9 9l6 6M15 9l-6 6`,
  info: `${RING}M12 11v5M12 8v.1`,
  check: "M6 12.5l4 4 8-9",
  close: "M6 6l12 12M18 6 6 18",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  send: "M12 19V5M6 11l6-6 6 6",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  eye: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
