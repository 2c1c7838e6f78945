// Forms and their fields.

import { html } from "./dom.js";

export const LONGEST_NAME = 128;
let serial = 0;

export const input = (name, value, attributes) =>
  html("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

export const expression = (name, value, placeholder) => input(name, value, { class: "code", placeholder });

export const checkbox = (name, checked) => input(name, "true", { type: "checkbox", checked: Boolean(checked) });

/** An option is a value, or [value, label]. What an address has `chosen` is kept even if it is none, to be refused. */
export function select(name, chosen, options) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (chosen && !pairs.some(([value]) => value === chosen)) pairs.push([chosen, chosen]);
  return html(
    "select",
    { name },
    pairs.map(([value, label]) => html("option", { value, selected: value === chosen }, label)),
  );
}

export function suggestions(options) {
  return html(
    "datalist",
    { id: `list-${++serial}` },
    options.map((value) => html("option", { value })),
  );
}

/** `pointer` is the part of the request that the control fills. */
export function field(label, control, { pointer = `/${control.name}`, hint } = {}) {
  control.id = `field-${++serial}`;
  return html(
    "div.field",
    { "data-pointer": pointer },
    html("label", { for: control.id }, label),
    control,
    hint && html("p.hint", hint),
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

export const fieldsOf = (form) => Object.fromEntries(new FormData(form));

export function form(tag, onsubmit, ...content) {
  const node = html(tag, content);
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    onsubmit?.();
  });
  return node;
}
