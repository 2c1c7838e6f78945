// Two variables: a heat map, with each one's marginal along its edge.

import { svg } from "../dom.js";
import { domain, fractionOrShort, short, spell, toNumber } from "../values.js";
import { CHARACTER, clipped, clippedApart } from "./labels.js";
import {
  AXIS_HEIGHT,
  axisBelow,
  highest,
  label,
  LABEL_GAP,
  legend,
  peakIndices,
  responsive,
  scale,
  textsOf,
  titleBeside,
  widthOf,
} from "./scales.js";

const MOST_SLOTS = 104;
const MOST_TICKS = 7;
const DIGITS = 3;
const FAINTEST = 0.06; // Even the least likely cell has this opacity.
const DARK = 0.7; // Over this share of the top probability, a cell needs light text.
const LABELS_SHARE = 1 / 4;

// These are in pixels.
const MARGINAL = 56;
const TITLE_WIDTH = 34;
const [SHALLOWEST, DEEPEST] = [120, 340];
const [ROOMY_ROW, TEXT_ROW, LABELLED_ROW] = [52, 18, 16];
const [GAP, LEAST_CELL_WITH_GAP] = [2, 12];

function edge(table, column) {
  const values = domain(table, column);
  const indexOf = new Map(values.map((value, index) => [spell(value), index]));
  const totals = values.map(() => 0);
  for (const row of table.rows) totals[indexOf.get(spell(row[column]))] += toNumber(row[2]);
  const side = scale(table.variables[column], values, totals, MOST_SLOTS);
  return { ...side, values, totals, slotOf: (row) => side.slots[indexOf.get(spell(row[column]))] };
}

/** `event` is { name, rows }: the outcomes in which it can hold. */
export function heatMap(table, event) {
  const [across, down] = [edge(table, 0), edge(table, 1)];
  const cells = new Map();
  const keyOf = (row) => across.slotOf(row) * down.size + down.slotOf(row);
  for (const row of table.rows) {
    const [key, p] = [keyOf(row), toNumber(row[2])];
    if (key >= 0 && !(cells.get(key)?.p >= p)) cells.set(key, { row, p });
  }
  const marked = new Set(event?.rows.map(keyOf));
  const top = highest([...cells.values()].map(({ p }) => p)) || 1;
  const deepest = down.kept ? Math.max(DEEPEST, LABELLED_ROW * down.size) : DEEPEST;
  const depth = Math.min(Math.max(ROOMY_ROW * down.size, SHALLOWEST), deepest);
  const ticks = down.ticks(MOST_TICKS);

  function draw(width) {
    const room = Math.min(LABELS_SHARE * width, widthOf(textsOf(ticks)));
    const left = room + TITLE_WIDTH;
    const length = width - left - MARGINAL;
    const [wide, tall] = [length / across.size, depth / down.size];
    const x = (slot) => left + wide * slot;
    const y = (slot) => MARGINAL + tall * (down.isNumeric ? down.size - 1 - slot : slot); // Numbers grow upwards.
    const gap = Math.min(wide, tall) > LEAST_CELL_WITH_GAP ? GAP : 0;
    const tip = (...lines) => svg("title", lines.join("\n"));

    function cell([key, { row, p }]) {
      const [a, b] = [x(across.slotOf(row)), y(down.slotOf(row))];
      const paint = {
        class: marked.has(key) ? "event" : "main",
        "fill-opacity": FAINTEST + ((1 - FAINTEST) * p) / top,
      };
      const outcome = table.variables.map((name, column) => `${name} = ${spell(row[column])}`);
      const spellings = [fractionOrShort(row[2], DIGITS), short(row[2], DIGITS), short(row[2], DIGITS - 1)];
      const figure = tall > TEXT_ROW && spellings.find((text) => CHARACTER * (text.length + 1) < wide);
      const box = { x: a, y: b, width: wide - gap, height: tall - gap };
      return [
        svg("rect.cell", { ...box, ...paint }, tip(...outcome, fractionOrShort(row[2]))),
        figure &&
          label(a + wide / 2, b + tall / 2, figure, "middle", { class: p > DARK * top ? "on-colour" : "on-tint" }),
      ];
    }

    function marginal(side, place) {
      const { title, values, totals } = side;
      const longest = highest(totals);
      return peakIndices(side, totals).map((index, slot) =>
        svg(
          "rect.earlier.cell",
          place(slot, ((MARGINAL - LABEL_GAP) * totals[index]) / longest),
          tip(`${title} = ${spell(values[index])}`, short(totals[index])),
        ),
      );
    }

    return [
      [...cells].map(cell),
      marginal(across, (slot, size) => ({
        x: x(slot),
        y: MARGINAL - LABEL_GAP - size,
        width: wide - gap,
        height: size,
      })),
      marginal(down, (slot, size) => ({
        x: left + length + LABEL_GAP - gap,
        y: y(slot),
        width: size,
        height: tall - gap,
      })),
      clippedApart(textsOf(ticks), room).map((text, n) =>
        label(left - LABEL_GAP, y(ticks[n][0]) + tall / 2, text, "end"),
      ),
      titleBeside(MARGINAL + depth / 2, clipped(down.title, depth + MARGINAL)),
      axisBelow(across, left, MARGINAL + depth, length),
    ];
  }

  return [
    legend([
      { name: `probability, strongest at ${short(top, DIGITS)}`, kind: "main" },
      event && { name: `where ${event.name} can hold`, kind: "event" },
      { name: "marginals", kind: "earlier" },
    ]),
    responsive(`A heat map of ${table.variables.join(" against ")}`, MARGINAL + depth + AXIS_HEIGHT, draw),
  ];
}
