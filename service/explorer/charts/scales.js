// Fitting any number of values onto a chart's side, and the parts that every chart has.

import { fill, html, svg } from "../dom.js";
import { isNumber, spell, toNumber } from "../values.js";
import { CHARACTER, clipped, clippedApart } from "./labels.js";

const MOST_LABELS = 40;
export const AXIS_HEIGHT = 46; // Pixels.

export const lowest = (numbers) => numbers.reduce((a, b) => Math.min(a, b));

/** It is at least 0. */
export const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

/** The multiples in a range of 1, 2 or 5 times a power of ten. */
export function roundNumbers(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= most);
  const first = Math.ceil(low / step - 1e-9);
  const marks = Array.from({ length: most + 1 }, (_, n) => Number(((first + n) * step).toPrecision(15)));
  return marks.filter((mark) => mark <= high + step * 1e-9);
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
  const kept = isNumeric
    ? order
    : order
        .sort((a, b) => weights[b] - weights[a])
        .slice(0, MOST_LABELS)
        .sort((a, b) => a - b);
  const slotOf = new Map(kept.map((index, slot) => [index, slot]));
  const labels = kept.map((index) => spell(values[index]));
  return {
    title:
      kept.length < values.length
        ? `${title} (the likeliest ${kept.length} of ${values.length.toLocaleString("en")})`
        : title,
    size: kept.length,
    slots: values.map((_, index) => slotOf.get(index)),
    kept,
    isNumeric,
    ticks: () => [...labels.entries()],
    position: (value) => labels.indexOf(spell(value)),
  };
}

function numberLine(title, numbers, order, room) {
  const [low, high] = [numbers[order[0]], numbers[order.at(-1)]];
  const share = (number) => (number - low) / (high - low);
  const isGrid = order.every((index, rank) => Math.abs(share(numbers[index]) * (order.length - 1) - rank) < 0.01);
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

/** Labels for ticks, no two alike. */
export const tickLabels = (ticks, width) =>
  clippedApart(
    ticks.map(([, text]) => text),
    width,
  );

/** Text whose middle is at the height `y`. */
export const label = (x, y, text, anchor = "middle", attributes = {}) =>
  svg("text", { x, y: y + 4, "text-anchor": anchor, ...attributes }, text);

export const turned = (x, y, text, anchor, attributes) =>
  label(x, y, text, anchor, { transform: `rotate(-90 ${x} ${y})`, ...attributes });

/** A horizontal axis, with as many labels as fit. */
export function axisBelow(side, left, y, length) {
  const step = length / side.size;
  const ticks = side.ticks(Math.max(3, Math.floor(length / 70)));
  const gap = ticks.length > 1 ? step * (ticks[1][0] - ticks[0][0]) : length;
  const widest = Math.min(side.isNumeric ? 170 : 56, CHARACTER * highest(ticks.map(([, text]) => text.length)));
  const every = Math.ceil((widest + 6) / gap);
  const texts = tickLabels(ticks, Math.min(gap * every - 6, 200));
  return [
    ticks.map(([slot], n) => n % every === 0 && label(left + step * (slot + 0.5), y + 13, texts[n])),
    label(left + length / 2, y + 35, clipped(side.title, length), "middle", { class: "title" }),
  ];
}

/** A picture that is drawn again at each new width, so that its text keeps one size. */
export function responsive(description, height, draw) {
  const picture = svg("svg", { role: "img", "aria-label": description, width: "100%", height });
  const frame = html("div.chart", picture);
  const observer = new ResizeObserver(() => {
    if (frame.clientWidth) fill(picture, draw(frame.clientWidth));
    else if (!frame.isConnected) observer.disconnect();
  });
  observer.observe(frame);
  return frame;
}

export const legend = (series) =>
  html(
    "ul.legend",
    series.filter((one) => one?.name).map(({ name, kind }) => html("li", html("i", { class: kind }), name)),
  );
