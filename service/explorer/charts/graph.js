// Cards and arrows to pan and zoom, placed as in the service's own picture of a model.

import { button, html, svg } from "../dom.js";
import { highest } from "./scales.js";

const CARD_WIDTH = 184;
const PADDING = 24;

/** From the picture: each variable's box, and each arrow's points and ends. */
export function readPicture(text) {
  const picture = new DOMParser().parseFromString(text, "image/svg+xml");
  const boxes = [...picture.querySelectorAll("[data-variable]")].map((group) => {
    const [x, y, width, height] = ["x", "y", "width", "height"].map((name) =>
      Number(group.querySelector("rect").getAttribute(name)),
    );
    const isDecision = group.querySelector("rect").getAttribute("rx") === "0"; // Only decisions have square corners.
    return [group.getAttribute("data-variable"), { isDecision, x, y, width, height }];
  });
  const points = (path) =>
    path
      .getAttribute("d")
      .match(/[-\d.]+,[-\d.]+/g)
      .map((pair) => pair.split(",").map(Number));
  const ends = (path) =>
    path
      .getAttribute("data-boxes")
      .split(" ")
      .map((number) => boxes[number][0]);
  const arrows = [...picture.querySelectorAll("[data-boxes]")].map((path) => ({
    points: points(path),
    ends: ends(path),
    dashes: path.getAttribute("stroke-dasharray"),
  }));
  return { boxes: new Map(boxes), arrows };
}

/** Cards are larger than the picture's boxes, so each row of boxes is stretched to the height of its tallest card. */
function stretching(boxes, cards) {
  const { width, height } = boxes.values().next().value;
  const tallest = new Map();
  for (const [name, { y }] of boxes) tallest.set(y, Math.max(tallest.get(y) ?? 0, cards.get(name).height));
  const growth = (y) =>
    [...tallest].reduce((sum, [top, tall]) => sum + (tall - height) * Math.min(1, Math.max(0, (y - top) / height)), 0);
  return { tallest, place: (x, y) => [PADDING + (x * CARD_WIDTH) / width, PADDING + y + growth(y)] };
}

/** `cards` has a { node, height } for each variable. */
export function graph({ boxes, arrows }, cards) {
  const { tallest, place } = stretching(boxes, cards);
  const trace = (name) => paths.forEach((path, n) => path.classList.toggle("traced", arrows[n].ends.includes(name)));
  const corners = [...boxes].map(([name, { x, y }]) => {
    const [left, top] = place(x, y);
    const style = { left: `${left}px`, top: `${top}px`, width: `${CARD_WIDTH}px`, height: `${tallest.get(y)}px` };
    return {
      node: html(
        "div.placed",
        { style, onpointerenter: () => trace(name), onfocusin: () => trace(name) },
        cards.get(name).node,
      ),
      far: [left + CARD_WIDTH, top + tallest.get(y)],
    };
  });
  const curves = arrows.map(({ points }) => points.map((point) => place(...point)));
  const extent = [...corners.map(({ far }) => far), ...curves.flat()];
  const [width, height] = [0, 1].map((axis) => highest(extent.map((point) => point[axis])) + PADDING);
  const tip = svg(
    "marker",
    {
      id: "tip",
      viewBox: "0 0 7 6",
      markerUnits: "userSpaceOnUse",
      markerWidth: 10,
      markerHeight: 9,
      refX: 6.5,
      refY: 3,
      orient: "auto",
    },
    svg("path", { d: "M0 0L7 3L0 6z" }),
  );
  const paths = curves.map(([start, ...rest], n) =>
    svg("path.arrow", {
      d: `M${start}C${rest.join(" ")}`,
      "stroke-dasharray": arrows[n].dashes,
      "marker-end": !arrows[n].dashes && "url(#tip)",
    }),
  );
  const sheet = html(
    "div.sheet",
    svg("svg", { width, height, "aria-hidden": "true" }, tip, paths),
    corners.map(({ node }) => node),
  );
  return viewport(sheet, width, height);
}

function viewport(sheet, width, height) {
  const scaled = html("div.scaled", sheet);
  const pane = html("div.viewport", { tabindex: 0, role: "group", "aria-label": "The graph" }, scaled);
  const whole = () => Math.min(1, pane.clientWidth / width, pane.clientHeight / height);
  let zoom = 1;

  function zoomTo(wanted) {
    const [x, y] = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
    const factor = Math.min(1.5, Math.max(whole(), wanted)) / zoom;
    zoom *= factor;
    sheet.style.setProperty("--zoom", zoom);
    Object.assign(scaled.style, { width: `${Math.floor(width * zoom)}px`, height: `${Math.floor(height * zoom)}px` });
    pane.scrollTo(x * factor - pane.clientWidth / 2, y * factor - pane.clientHeight / 2);
  }

  pane.style.height = `min(${height + 2}px, 72vh)`;
  pane.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "mouse" && event.target !== pane && !event.target.closest(".variable"))
      pane.setPointerCapture(event.pointerId);
  });
  pane.addEventListener("pointermove", (event) => {
    if (pane.hasPointerCapture(event.pointerId)) pane.scrollBy(-event.movementX, -event.movementY);
  });
  const controls = html(
    "div.zoom",
    button("−", () => zoomTo(zoom / 1.4), { "aria-label": "Zoom out" }),
    button("+", () => zoomTo(zoom * 1.4), { "aria-label": "Zoom in" }),
    button("Fit", () => zoomTo(0)),
  );
  return {
    node: html("div.graph", pane, controls),
    /** Puts a card in the middle, at a size that can be read. */
    centre(card) {
      zoomTo(whole() > 0.6 ? whole() : 0.85);
      const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = card.parentNode;
      pane.scrollTo(
        zoom * (offsetLeft + offsetWidth / 2) - pane.clientWidth / 2,
        zoom * (offsetTop + offsetHeight / 2) - pane.clientHeight / 2,
      );
    },
  };
}
