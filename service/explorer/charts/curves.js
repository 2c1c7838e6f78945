// Lines and dots over two number lines.

import { svg } from "../dom.js";
import { percent } from "../values.js";
import { AXIS_HEIGHT, axisBelow, label, legend, responsive, roundNumbers, turned } from "./scales.js";

const HEIGHT = 280;
const [LEFT, RIGHT, TOP] = [62, 20, 10]; // Margins, in pixels.
const DOT_RADIUS = 5;
const MOST_MARKS = 5;

export const probabilityAxis = (title) => ({ title, low: 0, high: 1, write: percent });

/**
 * Each of `series` is { name, kind, points, dots }, with [x, y] pairs.
 * An axis is { title, low, high, write }. `write` gives the text of a mark, and without it there are none.
 */
export function curves(description, across, up, series) {
  const share = (axis, number) => (number - axis.low) / (axis.high - axis.low);
  const marks = (axis, most) => (axis.write ? roundNumbers(axis.low, axis.high, most) : []);
  const floor = HEIGHT - AXIS_HEIGHT;
  const y = (number) => floor - (floor - TOP) * share(up, number);
  // The whole axis is one slot, whose middle is at 0.
  const ticks = (most) => marks(across, most).map((mark) => [share(across, mark) - 0.5, across.write(mark)]);

  function draw(width) {
    const length = width - LEFT - RIGHT;
    const x = (number) => LEFT + length * share(across, number);
    const rule = (mark) => [
      svg("path.rule", { d: `M${LEFT} ${y(mark)}h${length}` }),
      label(LEFT - 8, y(mark), up.write(mark), "end"),
    ];
    const line = ({ kind, points = [], dots = [] }) => [
      svg("polyline.line", { class: kind, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      dots.map(([a, b]) => svg("circle", { class: kind, cx: x(a), cy: y(b), r: DOT_RADIUS })),
    ];
    return [
      marks(up, MOST_MARKS).map(rule),
      svg("path.axis", { d: `M${LEFT} ${floor}h${length}` }),
      turned(7, floor / 2, up.title, "middle", { class: "title" }),
      axisBelow({ title: across.title, size: 1, isNumeric: true, ticks }, LEFT, floor, length),
      series.map(line),
    ];
  }

  return [legend(series), responsive(description, HEIGHT, draw)];
}
