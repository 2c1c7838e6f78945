// Making elements. A string becomes a text node, never markup.

const [FIRST_ROWS, GROWTH, MOST_ADDED_ROWS] = [50, 4, 2000];

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `tag` may have classes, as in "p.hint". The attributes are optional, and `on…` ones are listeners. */
function make(create, tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = create(name);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  if (classes.length) node.classList.add(...classes);
  return fill(node, children);
}

export const html = (...parts) => make((name) => document.createElement(name), ...parts);
export const svg = (...parts) => make((name) => document.createElementNS("http://www.w3.org/2000/svg", name), ...parts);

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
  return node;
}

export const anchor = (href, words) => html("a", { href }, words);

export const button = (label, onclick, attributes) => html("button", { type: "button", onclick, ...attributes }, label);

export const card = (title, ...content) => html("section.card", title && html("h2", title), content);

export const hint = (...words) => html("p.hint", words);

export const heading = (title, lead) => [html("h1", title), lead && html("p.lead", lead)];

export function notes(list = []) {
  const items = list.map((note) => html("li", note));
  return items.length > 0 && html("ul.notes", items);
}

export const verdict = (...words) => html("p.verdict", { role: "status" }, words);

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Labelled figures, from pairs. */
export const figures = (pairs) =>
  html(
    "dl.figures",
    pairs.filter(Boolean).map(([label, figure]) => html("div", html("dt", label), html("dd", figure))),
  );

/** A pane whose table keeps its last column in view. It is `covering` while that column hides part of another. */
export function scrolling(table, ...rest) {
  const pane = html("div.scroll", { tabindex: 0, onscroll: mark }, table, rest);
  function mark() {
    pane.classList.toggle("covering", pane.scrollWidth - pane.clientWidth - pane.scrollLeft > 1);
  }
  const sizes = new ResizeObserver(mark);
  for (const node of [pane, table]) sizes.observe(node);
  return pane;
}

/** A table that grows on request, so that a million rows cost what a hundred do. Its last `numeric` columns are figures. */
export function grid(columns, rows, cells, numeric = 0) {
  function line(tag, contents) {
    const cell = (content, index) => html(tag, { class: index >= columns.length - numeric && "number" }, content);
    return html("tr", contents.map(cell));
  }
  const body = html("tbody");
  const more = button(`Show more of the ${rows.length.toLocaleString("en")} rows`, grow);
  function grow() {
    const shown = body.rows.length;
    const end = Math.max(FIRST_ROWS, Math.min(GROWTH * shown, shown + MOST_ADDED_ROWS));
    for (const row of rows.slice(shown, end)) body.append(line("td", cells(row)));
    more.hidden = end >= rows.length;
  }
  grow();
  return scrolling(html("table", html("thead", line("th", columns)), body), more);
}
