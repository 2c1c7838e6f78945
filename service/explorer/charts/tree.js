// A tree diagram, left to right.

import { svg } from "../dom.js";
import { sum } from "../values.js";
import { clippedApart } from "./labels.js";
import { label, responsive, widthOf } from "./scales.js";

// These are in pixels.
const LEAF = 50;
const LINE = 15;
const GAP = 8;
const LONGEST_BEND = 56;
const LABEL_OFFSET = 13;
const [THINNEST, THICKENING] = [1.25, 5];

/**
 * A branch is { name, figure, share }, and has `branches` of its own or `results`, which are lines of text.
 * If it `isMarked`, it stands out, and so does its last result.
 */
export function tree(description, branches) {
  const leaves = branches.flatMap((branch) => branch.branches);
  const middle = (nodes) => sum(nodes.map(y)) / nodes.length;
  const y = (node) => (node.branches ? middle(node.branches) : LEAF * (leaves.indexOf(node) + 0.5) + GAP);
  const margin = GAP + widthOf(leaves.flatMap((leaf) => leaf.results));

  function results({ results: lines, isMarked }, x, centre) {
    const top = centre - (LINE * (lines.length - 1)) / 2;
    const isBold = (n) => isMarked && n === lines.length - 1;
    return lines.map((text, n) => label(x + GAP, top + LINE * n, text, "start", { class: isBold(n) && "result" }));
  }

  return responsive(description, LEAF * leaves.length + 2 * GAP, (width) => {
    const reach = (width - margin) / 2;
    const bend = Math.min(LONGEST_BEND, reach / 4);
    function fork(nodes, x, from) {
      const end = x + reach;
      const wholeNames = nodes.map(({ name }) => name);
      const names = clippedApart(wholeNames, reach - bend);
      return nodes.map((node, n) => {
        const to = y(node);
        const d = `M${x} ${from}C${x + bend / 2} ${from} ${x + bend / 2} ${to} ${x + bend} ${to}H${end}`;
        const thickness = THINNEST + THICKENING * Math.min(1, node.share);
        return [
          svg("path.branch", { d, class: node.isMarked && "marked", "stroke-width": thickness }),
          label(x + bend, to - LABEL_OFFSET, [svg("title", node.name), names[n]], "start", { class: "title" }),
          label(x + bend, to + LABEL_OFFSET, node.figure, "start"),
          node.branches ? fork(node.branches, end, to) : results(node, end, to),
        ];
      });
    }
    return fork(branches, THINNEST, middle(branches));
  });
}
