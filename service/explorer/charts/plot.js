// One variable: bars for words, columns for a few numbers, and a line for a fine grid.

import { html, svg } from "../dom.js";
import { fractionOrShort, short, spell, toNumber } from "../values.js";
import {
  AXIS_HEIGHT,
  axisBelow,
  axisBeside,
  highest,
  legend,
  peakIndices,
  peaks,
  responsive,
  roundNumbers,
  scale,
  TOP,
  widthOf,
} from "./scales.js";

const MOST_SLOTS = 600;
const COLUMN_SHARE = 0.8; // A column takes this much of its slot.

// These are in pixels.
const HEIGHT = 280;
const MARK_SPACING = 45;
const [TITLE_WIDTH, RIGHT] = [30, 14];
const [THINNEST_COLUMN, WIDEST_COLUMN] = [1.5, 72];

const mainOf = (series) => series.find(({ kind }) => kind === "main");

/**
 * Each of `series` is { name, kind, cells }, with a cell for each value, and is drawn over those before it.
 * The kinds are "main", "earlier" (what it was before) and "event" (a part of it). `band` is { name, ends }.
 */
export function plot({ title, values, series, band, measure = "probability", height = HEIGHT }) {
  const drawn = series.filter(Boolean).map((one) => ({ ...one, numbers: one.cells.map(toNumber) }));
  const side = { ...scale(title, values, mainOf(drawn).numbers, MOST_SLOTS), values };
  const top = highest(drawn.map(({ numbers }) => highest(numbers))) || 1;
  if (!side.isNumeric) return [legend(drawn), bars(side, drawn, measure, top)];
  const picture = responsive(`The ${measure} of each value of ${title}`, height, (width) =>
    upright(side, drawn, band, measure, top, width, height),
  );
  return [legend([...drawn, band && { name: band.name, kind: "band" }]), picture];
}

function bars(side, series, measure, top) {
  const rows = side.kept.map((index) => {
    const marks = series.map(({ kind, numbers }) =>
      html("i", { class: kind, style: { width: `${(100 * numbers[index]) / top}%` } }),
    );
    const shown = series.filter(({ kind }) => kind !== "event").map(({ cells }) => fractionOrShort(cells[index]));
    return html(
      "tr",
      html("th", { scope: "row" }, html("span", spell(side.values[index]))),
      html("td", html("div.track", marks)),
      html("td.number", shown.join(" → ")),
    );
  });
  return html(
    "table.bars",
    html("thead", html("tr", html("th", html("span", side.title)), html("td"), html("th.number", measure))),
    html("tbody", rows),
  );
}

function upright(side, series, band, measure, top, width, height) {
  const marks = roundNumbers(0, top, Math.floor(height / MARK_SPACING));
  const left = TITLE_WIDTH + widthOf(marks.map((mark) => short(mark)));
  const [length, floor] = [width - left - RIGHT, height - AXIS_HEIGHT];
  const step = length / side.size;
  const x = (slot) => left + step * (slot + 0.5);
  const y = (p) => floor - ((floor - TOP) * p) / top;
  const tops = series.map(({ numbers }) => peaks(side, numbers));
  const isPaired = series.some(({ kind }) => kind === "earlier");

  function line({ kind }, n) {
    const reach = kind === "event" ? [-0.5, 0.5] : [0]; // An event fills whole slots, so its edges are upright.
    const points = tops[n].flatMap((p, slot) => reach.map((offset) => `${x(slot + offset)},${y(p)}`)).join(" ");
    return [
      svg("polygon.area", { class: kind, points: `${x(0)},${floor} ${points} ${x(side.size - 1)},${floor}` }),
      kind !== "event" && svg("polyline.line", { class: kind, points }),
    ];
  }

  function columns({ kind }, n) {
    const wide = Math.max(THINNEST_COLUMN, Math.min(step * COLUMN_SHARE, WIDEST_COLUMN) / (isPaired ? 2 : 1));
    const shift = isPaired ? (kind === "earlier" ? wide : 0) : wide / 2;
    return tops[n].map(
      (p, slot) =>
        p > 0 && svg("rect", { class: kind, x: x(slot) - shift, y: y(p), width: wide, height: floor - y(p) }),
    );
  }

  /** A slot may hold several values. Every figure here is of the one that it names. */
  function tooltip(index, slot) {
    const lines = series.map(({ name, cells }) => `${name ?? measure}: ${fractionOrShort(cells[index])}`);
    const area = { x: x(slot - 0.5), y: 0, width: step, height: floor };
    return svg("rect.hover", area, svg("title", [`${side.title} = ${spell(side.values[index])}`, ...lines].join("\n")));
  }

  const [from, to] = band?.ends.map(side.position) ?? [];
  return [
    band && svg("rect.band", { x: x(from - 0.5), y: 0, width: step * (to - from + 1), height: floor }),
    axisBeside({ title: measure, ticks: marks.map((mark) => [y(mark), short(mark)]) }, left, floor, length),
    series.map(side.isGrid ? line : columns),
    axisBelow(side, left, floor, length),
    peakIndices(side, mainOf(series).numbers).map(tooltip),
  ];
}
