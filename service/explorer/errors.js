// Showing a problem beside the field at fault, in the page's own words.

import { button, html } from "./dom.js";

const IMPLIED_FIELDS = { "impossible-evidence": "/given", "stale-revision": "/name", conflict: "/name" };
// The service's advice names the fields of a request. Here there are controls instead, if the selector finds them.
const PLAINER = [
  ["set normalize to true", "say so in the heading of their column", ".cells"],
  ["set normalize to true", "tick “The numbers are counts” or “The numbers are weights”", "[name=counts]:enabled"],
  ["set normalize to true", "tick “The numbers are weights”", "[name=normalize]:enabled"],
  ['"discrete": true', "“Only these points are possible”", "[name=discrete]"],
  ["Set replace to true to replace it", "Choose another name"],
  ["prune those", "prune those, under each model’s Revisions"],
  ["Fix it with do", "Choose one of its values in the network"],
  ["ask /v1/compare", "open their Experiment view"],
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

/** The field with the longest pointer that leads to `pointer`. */
function fieldAt(root, pointer) {
  const leadsThere = (node) => `${pointer}/`.startsWith(`${node.dataset.pointer}/`) && !node.closest("[hidden]");
  const fields = [...root.querySelectorAll("[data-pointer]")].filter(leadsThere);
  return fields.sort((a, b) => b.dataset.pointer.length - a.dataset.pointer.length)[0];
}

function showError(root, { pointer, detail, line }) {
  const place = fieldAt(root, pointer);
  const isInDocument = place?.querySelector(":scope > textarea");
  const where = line ? `Line ${line}` : isInDocument && pointer.slice(1);
  const text = where && !detail.includes(where) ? `${where}: ${detail}` : detail;
  const note = html("p.error", { role: "alert", id: `error-${++serial}` }, reworded(text, root));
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
  const shown = (problem.errors.length ? problem.errors : [whole]).map((error) => showError(root, error));
  shownIn.set(root, shown);
  const [{ note }] = shown;
  if (retry && problem.mayPass) note.append(" ", button("Try again", retry));
  if (note.closest("main")) note.scrollIntoView({ block: "nearest" });
}
