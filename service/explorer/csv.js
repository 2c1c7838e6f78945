// Just enough CSV to name a file's columns and set some cases aside. The service does the reading.
// Rows stay as bytes, so that the service sees the file's own charset. `options` are the service's, for reading a file.

export const SEPARATORS = { comma: ",", semicolon: ";", tab: "\t", pipe: "|", space: " " };
const GUESSED = [",", ";", "\t", "|"];
const codeOf = (character) => character.charCodeAt(0);
const [QUOTE, FEED, RETURN] = [...'"\n\r'].map(codeOf);
const OPENERS = new Set([...Object.values(SEPARATORS).map(codeOf), QUOTE, FEED, RETURN]);
const MOST_TITLES = 20;
const BYTEWISE = new TextDecoder("windows-1252"); // Each byte is one character, so positions in both agree.
const WHOLE_NUMBER = /^\d{1,15}(\.0)?$/;

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
const [MULTIPLIER, MODULUS, SEED] = [48_271, 2 ** 31 - 1, 123_456_789]; // These make Park and Miller's generator.
const MOST_DRAWS = 100;

/** Each row's bytes, with its line break. */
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

function decoded(bytes, charset) {
  try {
    return new TextDecoder(charset || "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return BYTEWISE.decode(bytes);
  }
}

/** Each cell's text, and where in the line it is written. */
function cellsOf(line, separator) {
  const cell = new RegExp(`[${separator}]( *"((?:[^"]|"")*)"|[^${separator}\r\n]*)`, "g");
  return [...(separator + line).matchAll(cell)].map((match) => {
    const [, written, quoted] = match;
    const text = quoted?.replaceAll('""', '"') ?? written.trim().replace(/^'(.*)'$/, "$1");
    return { text, start: match.index, end: match.index + written.length };
  });
}

const textsIn = (line, separator) => cellsOf(line, separator).map(({ text }) => text);

/** Unless the options name a separator, the one that gives the most names is taken. */
function readAsHeader(row, { charset, separator: chosen }) {
  const readings = (SEPARATORS[chosen] ? [SEPARATORS[chosen]] : GUESSED).map((separator) => {
    const texts = textsIn(decoded(row, charset), separator);
    return { separator, texts, width: texts.filter(Boolean).length };
  });
  return readings.reduce((widest, reading) => (reading.width > widest.width ? reading : widest));
}

/** The `separator`, the header's `texts`, and the `depth` in rows of all that comes before the cases. */
export function headerOf(rows, options) {
  // A title has one cell or none.
  const found = rows.slice(0, MOST_TITLES + 1).findIndex((row) => readAsHeader(row, options).width > 1);
  const line = Number(options.header) || Math.max(found, 0) + 1;
  const { separator, texts } = readAsHeader(rows[line - 1], options);
  if (!options.names) return { separator, texts, depth: line };
  return { separator, texts: textsIn(options.names, ","), depth: Number(options.header) || 0 };
}

/** Names as the service's options list them. */
export const listing = (names) =>
  names.map((name) => (/[",]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name)).join(",");

export const isBlank = (row) => row.every((byte) => byte === FEED || byte === RETURN);

/** Multiples of the golden ratio spread the held rows evenly, and fall in step with no period that the file has. */
export function holdOutRows(rows, share) {
  const partOf = (_, n) => (((n + 1) * GOLDEN_RATIO) % 1 < share ? "held" : "kept");
  return { held: [], kept: [], ...Object.groupBy(rows, partOf) };
}

/** A function that draws how many of some cases are held out. It is seeded, so a file is always split alike. */
function binomial(share) {
  let state = SEED;
  return (cases) => {
    const draws = Math.min(cases, MOST_DRAWS);
    let hits = 0;
    for (let draw = 0; draw < draws; draw++) {
      state = (state * MULTIPLIER) % MODULUS;
      if (state / MODULUS < share) hits++;
    }
    if (draws === cases) return hits;
    // A binomial's deviation from its mean grows as the square root of its cases.
    return Math.round(cases * share + (hits - draws * share) * Math.sqrt(cases / draws));
  };
}

/**
 * Divides each row's count between the two parts, or gives nothing if a count is not a whole number.
 * Holding out whole rows of a table of counts would hide whole kinds of case from the model.
 */
export function holdOutCases(rows, share, { separator, texts }, column) {
  const fromEnd = texts.indexOf(column) - texts.length; // R writes no cell in the header for its row names.
  const draw = binomial(share);
  const [held, kept] = [[], []];
  for (const row of rows) {
    const cells = cellsOf(BYTEWISE.decode(row), separator);
    if (cells.filter(({ text }) => text).length <= 1) continue; // It is a footer.
    const { text = "", start, end } = cells.at(fromEnd) ?? {};
    if (!WHOLE_NUMBER.test(text)) return undefined;
    const withCount = (cases) => [row.subarray(0, start), String(cases), row.subarray(end)];
    const heldCases = draw(Number(text));
    held.push(...withCount(heldCases));
    kept.push(...withCount(Number(text) - heldCases));
  }
  return { held, kept };
}
