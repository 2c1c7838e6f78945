// Fitting any number of values onto a chart's side, and the parts that every chart has.

import { fill, html, svg } from "../dom.js";
import { isNumber, spell, toNumber } from "../values.js";
import { CHARACTER, clipped, clippedApart } from "./labels.js";

const MOST_LABELS = 40;
const SLACK = 1e-9; // A mark may pass its range by this share of a step, through rounding.
const MARK_DIGITS = 15;
const GRID_TOLERANCE = 0.01; // A point of an even grid may be off by this share of a step.
const FEWEST_TICKS = 3;

// These are in pixels.
export const AXIS_HEIGHT = 46;
export const LABEL_GAP = 8;
export const TOP = 10;
const HALF_TEXT = 4;
const [TICK_SPACING, TICK_GAP] = [70, 6];
const [TICK_DROP, TITLE_DROP, TITLE_INSET] = [13, 35, 7];
const [ROOM_FOR_WORD, ROOM_FOR_NUMBER, WIDEST_TICK] = [56, 170, 200];

export const lowest = (numbers) => numbers.reduce((a, b) => Math.min(a, b));

/** It is at least 0. */
export const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

export const widthOf = (texts) => CHARACTER * highest(texts.map((text) => text.length));

/** The multiples in a range of 1, 2 or 5 times a power of ten. */
export function roundNumbers(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= most);
  const first = Math.ceil(low / step - SLACK);
  const marks = Array.from({ length: most + 1 }, (_, n) => Number(((first + n) * step).toPrecision(MARK_DIGITS)));
  return marks.filter((mark) => mark <= high + step * SLACK);
}

/**
 * A row of equal slots. Each holds one labelled value or, on a number line, the values nearest to it.
 * `slots` has each value's slot, or undefined where it is too unlikely to get one.
 */
export function scale(title, values, weights, room) {
  const order = [...values.keys()];
  const numbers = values.every(isNumber) && values.map(toNumber);
  const isNumeric = numbers && numbers.every(Number.isFinite) && new Set(numbers).size === values.length;
  if (isNumeric) order.sort((a, b) => numbers[a] - numbers[b]);
  if (isNumeric && values.length > MOST_LABELS) return numberLine(title, numbers, order, room);
  const kept = isNumeric ? order : likeliest(order, weights);
  const slotOf = new Map(kept.map((index, slot) => [index, slot]));
  const labels = kept.map((index) => spell(values[index]));
  const excerpt = `the likeliest ${kept.length} of ${values.length.toLocaleString("en")}`;
  return {
    title: kept.length < values.length ? `${title} (${excerpt})` : title,
    size: kept.length,
    slots: values.map((_, index) => slotOf.get(index)),
    kept,
    isNumeric,
    ticks: () => [...labels.entries()],
    position: (value) => labels.indexOf(spell(value)),
  };
}

/** The indices that get a label, in their own order. */
function likeliest(indices, weights) {
  const ranked = indices.toSorted((a, b) => weights[b] - weights[a]);
  return ranked.slice(0, MOST_LABELS).sort((a, b) => a - b);
}

function numberLine(title, numbers, order, room) {
  const [low, high] = [numbers[order[0]], numbers[order.at(-1)]];
  const share = (number) => (number - low) / (high - low);
  const isGrid = order.every(
    (index, rank) => Math.abs(share(numbers[index]) * (order.length - 1) - rank) < GRID_TOLERANCE,
  );
  const size = isGrid ? Math.ceil(numbers.length / Math.ceil(numbers.length / room)) : room;
  const position = (value) => share(toNumber(value)) * (size - 1);
  const slots = numbers.map((number) => Math.round(position(number)));
  const ticks = (most) => roundNumbers(low, high, most).map((mark) => [position(mark), String(mark)]);
  return { title, size, slots, isNumeric: true, isGrid, ticks, position };
}

/** For each slot that has values, the index of the one whose number is highest. The other slots are holes. */
export function peakIndices(side, numbers) {
  const indices = new Array(side.size);
  for (const [index, slot] of side.slots.entries()) {
    const isHighest = slot !== undefined && !(numbers[indices[slot]] >= numbers[index]);
    if (isHighest) indices[slot] = index;
  }
  return indices;
}

/** The highest number in each slot. */
export const peaks = (side, numbers) => Array.from(peakIndices(side, numbers), (index) => numbers[index] ?? 0);

export const textsOf = (ticks) => ticks.map(([, text]) => text);

/** Text whose middle is at the height `y`. */
export const label = (x, y, text, anchor = "middle", attributes = {}) =>
  svg("text", { x, y: y + HALF_TEXT, "text-anchor": anchor, ...attributes }, text);

export const titleBeside = (y, text) =>
  label(TITLE_INSET, y, text, "middle", { class: "title", transform: `rotate(-90 ${TITLE_INSET} ${y})` });

/** An upright axis, with a rule across the chart at each of `ticks`, which are [y, text]. */
export function axisBeside({ title, ticks }, left, floor, length) {
  const rule = ([y, text]) => [
    svg("path.rule", { d: `M${left} ${y}h${length}` }),
    label(left - LABEL_GAP, y, text, "end"),
  ];
  return [ticks.map(rule), svg("path.axis", { d: `M${left} ${floor}h${length}` }), titleBeside(floor / 2, title)];
}

/** A horizontal axis, with as many labels as fit. */
export function axisBelow(side, left, y, length) {
  const step = length / side.size;
  const ticks = side.ticks(Math.max(FEWEST_TICKS, Math.floor(length / TICK_SPACING)));
  const gap = ticks.length > 1 ? step * (ticks[1][0] - ticks[0][0]) : length;
  const widest = Math.min(side.isNumeric ? ROOM_FOR_NUMBER : ROOM_FOR_WORD, widthOf(textsOf(ticks)));
  const every = Math.ceil((widest + TICK_GAP) / gap);
  const texts = clippedApart(textsOf(ticks), Math.min(gap * every - TICK_GAP, WIDEST_TICK));
  return [
    ticks.map(([slot], n) => n % every === 0 && label(left + step * (slot + 0.5), y + TICK_DROP, texts[n])),
    label(left + length / 2, y + TITLE_DROP, clipped(side.title, length), "middle", { class: "title" }),
  ];
}

/** A picture that is drawn again at each new width, so that its text keeps one size. */
export function responsive(description, height, draw) {
  const picture = svg("svg", { role: "img", "aria-label": description, width: "100%", height });
  const frame = html("div.chart", picture);
  const observer = new ResizeObserver(() => {
    const isDiscarded = !frame.isConnected && picture.firstChild; // One that was never drawn may yet be put on the page.
    if (isDiscarded) observer.disconnect();
    else if (frame.clientWidth) fill(picture, draw(frame.clientWidth));
  });
  observer.observe(frame);
  return frame;
}

export const legend = (series) =>
  html(
    "ul.legend",
    series.filter((one) => one?.name).map(({ name, kind }) => html("li", html("i", { class: kind }), name)),
  );
