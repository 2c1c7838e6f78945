// Just enough CSV to name a file's columns and set some rows aside. The service does the reading.

const [QUOTE, FEED, RETURN] = [...'"\n\r'].map((character) => character.charCodeAt(0));
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
export const SEPARATORS = { comma: ",", semicolon: ";", tab: "\t", pipe: "|", space: " " };
const GUESSED = [",", ";", "\t", "|"];
const OPENERS = new Set([...Object.values(SEPARATORS), '"', "\n", "\r"].map((character) => character.charCodeAt(0)));

/** Each row's bytes, with its line break. They are not decoded, so that the service sees the file's own charset. */
export function splitRows(bytes) {
  const rows = [];
  let [start, isQuoted] = [0, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    const mayOpen = at === start || OPENERS.has(bytes[at - 1]); // A quote inside a bare cell, as in 5", opens nothing.
    if (byte === QUOTE) isQuoted = !isQuoted && mayOpen;
    const isBreak = byte === FEED || (byte === RETURN && bytes[at + 1] !== FEED);
    if ((isBreak && !isQuoted) || at === bytes.length - 1) {
      rows.push(bytes.subarray(start, at + 1));
      start = at + 1;
    }
  }
  return rows;
}

function cellsOf(line, separator) {
  const cell = new RegExp(`(?:^|[${separator}])(?: *"((?:[^"]|"")*)"|([^${separator}]*))`, "g");
  const text = ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare.trim().replace(/^'(.*)'$/, "$1");
  return [...line.replace(new RegExp(`^[${separator}]+`), "").matchAll(cell)].map(text).filter(Boolean);
}

/** The names in a header. Without a `separator`, the one that gives the most is taken. */
export function namesIn(line, separator) {
  const readings = (separator ? [separator] : GUESSED).map((mark) => cellsOf(line.replace(/[\r\n]+$/, ""), mark));
  return readings.reduce((most, names) => (names.length > most.length ? names : most));
}

/** Names as the service's options list them. */
export const listing = (names) =>
  names.map((name) => (/[",]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name)).join(",");

/** Multiples of the golden ratio spread the held rows evenly, and fall in step with no period that the file has. */
export function holdOut(rows, share) {
  const { held = [], kept = [] } = Object.groupBy(rows, (_, n) =>
    ((n + 1) * GOLDEN_RATIO) % 1 < share ? "held" : "kept",
  );
  return { held, kept };
}
