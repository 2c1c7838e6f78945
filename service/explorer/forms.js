// Forms and their fields.

import { hint, html } from "./dom.js";

export const LONGEST_NAME = 128;
let serial = 0;

export const input = (name, value, attributes) =>
  html("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

export const expression = (name, value, placeholder) => input(name, value, { class: "code", placeholder });

export const checkbox = (name, checked) => input(name, "true", { type: "checkbox", checked: Boolean(checked) });

/** A choice is a value, or [value, label]. What an address has `chosen` is kept even if it is none, to be refused. */
export function select(name, chosen, choices) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  if (chosen && !pairs.some(([value]) => value === chosen)) pairs.push([chosen, chosen]);
  const options = pairs.map(([value, label]) => html("option", { value, selected: value === chosen }, label));
  return html("select", { name }, options);
}

export function suggestions(values) {
  const options = values.map((value) => html("option", { value }));
  return html("datalist", { id: `list-${++serial}` }, options);
}

/** `pointer` is the part of the request that the control fills. */
export function field(label, control, { pointer = `/${control.name}`, help } = {}) {
  control.id = `field-${++serial}`;
  return html(
    "div.field",
    { "data-pointer": pointer },
    html("label", { for: control.id }, label),
    control,
    help && hint(help),
  );
}

export const nameField = (value) =>
  input("name", value, {
    required: true,
    maxlength: LONGEST_NAME,
    pattern: "[A-Za-z0-9][\\w.\\-]*",
    title: "Letters, digits, _, - and ., starting with a letter or digit.",
  });

export const messageField = () => field("Message", input("message", "", { placeholder: "kept with the revision" }));

export const exactField = (checked) => field("Exact fractions", checkbox("exact", checked));

export const replaceField = () => field("Replace what has this name", checkbox("replace"));

/** The way out of an outgrown grid. It stays out of sight until `offer` is given that refusal, which it passes on. */
export function discreteField(checked) {
  const node = field("Only these points are possible", checkbox("discrete", checked));
  node.hidden = !checked;
  function offer(problem) {
    if (problem.code === "too-coarse") node.hidden = false;
    throw problem;
  }
  return { node, offer };
}

/** Fields that are put away are also left out of their form's values. */
export function showFields(node, isShown) {
  node.hidden = !isShown;
  for (const control of node.querySelectorAll("[name]")) control.disabled = !isShown;
}

export const fieldsOf = (form) => Object.fromEntries(new FormData(form));

export function form(tag, onsubmit, ...content) {
  const node = html(tag, content);
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    onsubmit?.();
  });
  return node;
}

/** The form above an answer, which has no button of its own. */
export const controls = (...content) => form("form.controls", null, content);
