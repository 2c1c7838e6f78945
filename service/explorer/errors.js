// Showing a problem beside the field at fault, in the page's own words.

import { button, html } from "./dom.js";

const IMPLIED_FIELDS = { "impossible-evidence": "/given", "stale-revision": "/name", conflict: "/name" };
const NAME_TAKEN = "This name is taken. Choose another.";
const OVERTAKEN =
  "Someone else has changed this since the page read it, so nothing was done. Look at the newest revision first.";
const FINER_GRID = "For a rate or a mean, store counts and open their Experiment view. Or make a finer grid.";
const ONLY_POINTS = "Or tick “Only these points are possible”, if they are.";
// No code tells these pieces of advice from others, so they are matched by their text, and test_advice.py provokes each.
// One is reworded only where its selector finds the control that the new words name.
const PLAINER = [
  ["set normalize to true", "say so in the heading of their column", ".cells"],
  ["set normalize to true", "tick “The numbers are counts” or “The numbers are weights”", "[name=counts]:enabled"],
  ["set normalize to true", "tick “The numbers are weights”", "[name=normalize]:enabled"],
  ["list it in ignore=", "untick it under “Columns to predict it from”", ".predictors"],
  ["prune those", "prune those, under each model’s Revisions"],
  ["Fix it with do", "Choose one of its values in the network"],
];
const shownIn = new WeakMap();
let serial = 0;

/** An option such as `totals=keep` is called by its label, if `root` has a control for it. */
export function reworded(detail, root) {
  function labelled(option, name, value) {
    const control = root.querySelector(`[name="${name}"]`);
    if (!control?.labels.length) return option;
    const label = `“${control.labels[0].textContent}”`;
    return value && value !== "true" ? `${label}: ${value}` : label;
  }
  const fitting = PLAINER.filter(([, , selector]) => !selector || root.querySelector(selector));
  const plain = fitting.reduce((text, [advice, words]) => text.replace(advice, words), detail);
  return plain.replace(/(?<=\s|^)([a-z]+)=([\w-]*)/g, labelled);
}

/** The page's own words for a problem that its code and pointer identify, or else nothing. */
function ownWords({ code, request }, { pointer, detail }, root) {
  if (code === "conflict" && pointer === "/save_as") return NAME_TAKEN;
  if (code === "stale-revision" && pointer === IMPLIED_FIELDS[code])
    return request.headers["If-Match"] ? OVERTAKEN : NAME_TAKEN;
  if (code !== "too-coarse") return undefined;
  const [cause] = detail.split(/(?<=\.) (?=[A-Z])/);
  return [cause, FINER_GRID, root.querySelector("[name=discrete]") && ONLY_POINTS].filter(Boolean).join(" ");
}

/** The field with the longest pointer that leads to `pointer`. */
function fieldAt(root, pointer) {
  const leadsThere = (node) => `${pointer}/`.startsWith(`${node.dataset.pointer}/`) && !node.closest("[hidden]");
  const fields = [...root.querySelectorAll("[data-pointer]")].filter(leadsThere);
  return fields.sort((a, b) => b.dataset.pointer.length - a.dataset.pointer.length)[0];
}

function showError(root, problem, error) {
  const { pointer, line } = error;
  const detail = ownWords(problem, error, root) ?? reworded(error.detail, root);
  const place = fieldAt(root, pointer);
  const isInDocument = place?.querySelector(":scope > textarea");
  const where = line ? `Line ${line}` : isInDocument && pointer.slice(1);
  const text = where && !detail.includes(where) ? `${where}: ${detail}` : detail;
  const note = html("p.error", { role: "alert", id: `error-${++serial}` }, text);
  (place ?? root).append(note);
  const control = place?.querySelector(":scope > :is(input, select, textarea)");
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", note.id);
  return { note, control };
}

/** Removes what was shown for `root` itself. The errors of the parts inside it are theirs to remove. */
export function clearErrors(root) {
  for (const { note, control } of shownIn.get(root) ?? []) {
    note.remove();
    control?.removeAttribute("aria-invalid");
    control?.removeAttribute("aria-describedby");
  }
  shownIn.delete(root);
}

/** `retry` is offered if the problem may pass by itself. */
export function showErrors(root, problem, retry) {
  clearErrors(root);
  const whole = { pointer: IMPLIED_FIELDS[problem.code] ?? "", detail: problem.message };
  const shown = (problem.errors.length ? problem.errors : [whole]).map((error) => showError(root, problem, error));
  shownIn.set(root, shown);
  const [{ note }] = shown;
  if (retry && problem.mayPass) note.append(" ", button("Try again", retry));
  if (note.closest("main")) note.scrollIntoView({ block: "nearest" });
}
