// Two variables: a heat map, with each one's marginal along its edge.

import { svg } from "../dom.js";
import { domain, fractionOrShort, short, spell, toNumber } from "../values.js";
import { CHARACTER, clipped } from "./labels.js";
import {
  AXIS_HEIGHT,
  axisBelow,
  highest,
  label,
  legend,
  peakIndices,
  responsive,
  scale,
  tickLabels,
  turned,
} from "./scales.js";

const MARGINAL = 56;

function edge(table, column) {
  const values = domain(table, column);
  const indexOf = new Map(values.map((value, index) => [spell(value), index]));
  const totals = values.map(() => 0);
  for (const row of table.rows) totals[indexOf.get(spell(row[column]))] += toNumber(row[2]);
  const side = scale(table.variables[column], values, totals, 104);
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
  const depth = Math.min(Math.max(52 * down.size, 120), down.kept ? Math.max(340, 16 * down.size) : 340);
  const ticks = down.ticks(7);

  function draw(width) {
    const room = Math.min(width / 4, CHARACTER * highest(ticks.map(([, text]) => text.length)));
    const left = room + 34;
    const length = width - left - MARGINAL;
    const [wide, tall] = [length / across.size, depth / down.size];
    const x = (slot) => left + wide * slot;
    const y = (slot) => MARGINAL + tall * (down.isNumeric ? down.size - 1 - slot : slot); // Numbers grow upwards.
    const gap = Math.min(wide, tall) > 12 ? 2 : 0;
    const tip = (...lines) => svg("title", lines.join("\n"));

    function cell([key, { row, p }]) {
      const [a, b] = [x(across.slotOf(row)), y(down.slotOf(row))];
      const paint = { class: marked.has(key) ? "event" : "main", "fill-opacity": 0.06 + (0.94 * p) / top };
      const outcome = table.variables.map((name, column) => `${name} = ${spell(row[column])}`);
      const exact = fractionOrShort(row[2], 3);
      const figure = CHARACTER * exact.length < wide ? exact : short(row[2], 3);
      return [
        svg(
          "rect.cell",
          { x: a, y: b, width: wide - gap, height: tall - gap, ...paint },
          tip(...outcome, fractionOrShort(row[2])),
        ),
        wide > CHARACTER * (figure.length + 1) &&
          tall > 18 &&
          label(a + wide / 2, b + tall / 2, figure, "middle", {
            class: p > 0.7 * top ? "on-colour" : "on-tint",
          }),
      ];
    }

    function marginal(side, place) {
      const { title, values, totals } = side;
      const longest = highest(totals);
      return peakIndices(side, totals).map((index, slot) =>
        svg(
          "rect.earlier.cell",
          place(slot, ((MARGINAL - 8) * totals[index]) / longest),
          tip(`${title} = ${spell(values[index])}`, short(totals[index])),
        ),
      );
    }

    return [
      [...cells].map(cell),
      marginal(across, (slot, size) => ({ x: x(slot), y: MARGINAL - 6 - size, width: wide - gap, height: size })),
      marginal(down, (slot, size) => ({ x: left + length + 4, y: y(slot), width: size, height: tall - gap })),
      tickLabels(ticks, room).map((text, n) => label(left - 8, y(ticks[n][0]) + tall / 2, text, "end")),
      turned(7, MARGINAL + depth / 2, clipped(down.title, depth + MARGINAL), "middle", { class: "title" }),
      axisBelow(across, left, MARGINAL + depth, length),
    ];
  }

  return [
    legend([
      { name: `probability, strongest at ${short(top, 3)}`, kind: "main" },
      event && { name: `where ${event.name} can hold`, kind: "event" },
      { name: "marginals", kind: "earlier" },
    ]),
    responsive(`A heat map of ${table.variables.join(" against ")}`, MARGINAL + depth + AXIS_HEIGHT, draw),
  ];
}
