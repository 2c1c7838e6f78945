// Lines and dots over two number lines.

import { svg } from "../dom.js";
import { percent } from "../values.js";
import { AXIS_HEIGHT, axisBelow, axisBeside, legend, responsive, roundNumbers, TOP } from "./scales.js";

const HEIGHT = 280;
const [LEFT, RIGHT] = [62, 20]; // These margins are in pixels.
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
    const levels = marks(up, MOST_MARKS).map((mark) => [y(mark), up.write(mark)]);
    const line = ({ kind, points = [], dots = [] }) => [
      svg("polyline.line", { class: kind, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      dots.map(([a, b]) => svg("circle", { class: kind, cx: x(a), cy: y(b), r: DOT_RADIUS })),
    ];
    return [
      axisBeside({ title: up.title, ticks: levels }, LEFT, floor, length),
      axisBelow({ title: across.title, size: 1, isNumeric: true, ticks }, LEFT, floor, length),
      series.map(line),
    ];
  }

  return [legend(series), responsive(description, HEIGHT, draw)];
}
