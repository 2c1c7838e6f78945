// From a CSV file to a model that predicts one column, tried on rows that were held out.

import { change, fault, get, json, pathOf, Problem, put } from "../api.js";
import { holdOut, listing, namesIn, SEPARATORS, splitRows } from "../csv.js";
import { button, card, download, fill, heading, html } from "../dom.js";
import { reworded } from "../errors.js";
import { checkbox, field, fieldsOf, nameField, select } from "../forms.js";
import { percent } from "../values.js";
import { attempt, writingForm } from "../work.js";
import { evaluation } from "./evaluation.js";
import { fileChooser, namesOf, readingOptions, textOption } from "./files.js";
import { picture } from "./picture.js";
import { receipt } from "./receipt.js";
import { requests } from "./requests.js";

const HELD_SHARE = 0.2;
const MOST_TITLES = 20;

function decoded(bytes, charset) {
  try {
    return new TextDecoder(charset || "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

async function rowsIn(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes.includes(0)) throw fault("", "This is not a CSV file, or it is in UTF-16. Save it as CSV in UTF-8.");
  return splitRows(bytes);
}

const namesInRow = (row, { charset, separator }) => namesIn(decoded(row, charset), SEPARATORS[separator]);

/** How many rows come before the cases: any titles, which have one cell or none, and the header. */
function topLength(rows, options) {
  if (Number(options.header)) return Number(options.header);
  if (options.names) return 0;
  const header = rows.slice(0, MOST_TITLES + 1).findIndex((row) => namesInRow(row, options).length > 1);
  return Math.max(header, 0) + 1;
}

function columnsIn(rows, options) {
  if (options.names) return namesIn(options.names, ",");
  return namesInRow(rows[topLength(rows, options) - 1], options);
}

/** Two files with the same header: one to learn from, and one to test on. */
function halves(rows, options, name) {
  const top = rows.slice(0, topLength(rows, options));
  const { kept, held } = holdOut(rows.slice(top.length), HELD_SHARE);
  if (!held.length) throw fault("", "The file has too few rows to hold any out.");
  return [new File([...top, ...kept], `${name}-learn.csv`), new File([...top, ...held], `${name}-test.csv`)];
}

/** A line in a refusal is a line of one half, and not of the file that was chosen. */
function placedIn(file) {
  return (problem) => {
    for (const error of problem.errors ?? []) if (error.line) error.detail = `In ${file.name}: ${error.detail}`;
    throw problem;
  };
}

/** Of a number that was cut into ranges, only the range is predicted. */
function predicted(target, tables) {
  const cuts = tables.find(({ variables }) => variables.includes(target)).values?.[target]?.cuts;
  return cuts ? `the range of ${target}, one of ${cuts.length + 1},` : target;
}

export function predict({ signal: leaving }) {
  const { node: dropzone } = fileChooser("Drop a CSV file with a row for each case, or choose one", chosen);
  const name = nameField("");
  const [choice, used, files, output] = [
    html("div.row"),
    html("fieldset.chips"),
    html("div.actions"),
    html("div.stack"),
  ];
  const reading = html(
    "div.options",
    { oninput: listColumns },
    readingOptions(),
    textOption("cuts", "Cuts", "chosen, or age:18:65"),
    textOption("categories", "Numbers to keep uncut", "none, or columns"),
  );
  const more = html("details", html("summary", "How the file is read"), reading);
  const fields = writingForm(
    learn,
    dropzone,
    choice,
    used,
    more,
    html("div.actions", html("button.primary", "Learn and test")),
    files,
  );
  const nameControls = [field("Name of the model", name), field("Replace what has this name", checkbox("replace"))];
  const etags = new Map();
  let [rows, columns] = [[], []];
  let run;

  async function chosen(file) {
    name.value = namesOf(file).name;
    rows = [];
    await attempt(fields, async () => (rows = await rowsIn(file)));
    listColumns();
  }

  function listColumns() {
    const found = columnsIn(rows, fieldsOf(fields));
    if (listing(found) === listing(columns) && choice.firstChild) return;
    columns = found;
    const target = select("target", "", [["", "choose a column"], ...columns]);
    target.required = true;
    target.addEventListener("input", () => {
      for (const label of used.querySelectorAll("label")) label.hidden = label.textContent === target.value;
    });
    fill(choice, field("Column to predict", target), nameControls);
    const offer = (column) => html("label", checkbox(null, true), column);
    fill(used, columns.length > 0 && [html("legend", "Columns to predict it from"), columns.map(offer)]);
  }

  async function learnAndTest(signal) {
    const { name: stored, replace, target, cuts, categories, ...options } = fieldsOf(fields);
    const [lesson, test] = halves(rows, options, stored);
    const offer = (file) => button(file.name, () => download(file, file.name));
    fill(files, html("span.hint", "The two parts of the file"), [lesson, test].map(offer));
    const boxes = used.querySelectorAll("input");
    const ignore = listing(columns.filter((column, n) => !boxes[n].checked && column !== target));
    const query = { format: "csv", layout: "observations", target, ignore, cuts, categories, ...options };
    const learning = put(pathOf("models", stored), { query, file: lesson, replace, etag: etags.get(stored) });
    const saved = await change(learning).catch(placedIn(lesson));
    etags.set(stored, saved.etag);
    fill(output, receipt(saved, fields));
    const source = `${stored}@${saved.revision}`;
    const path = pathOf("models", source);
    const { graph, tables } = await json(get(path), signal);
    const unused = listing(columns.filter((column) => !Object.hasOwn(graph, column)));
    const scoring = { format: "csv", source, target, ignore: unused, unknown: "skip", ...options };
    const testing = { method: "POST", path: "evaluate", query: scoring, file: test };
    const answer = await json(testing, signal).catch(placedIn(test));
    const said = answer.notes?.map((note) =>
      reworded(note, fields).replace(/^Line \d+/, (line) => `${line} of ${test.name}`),
    );
    const drawn = await picture(path, `The graph of ${stored}`, signal);
    const frame = html("div.scroll", { tabindex: 0 }, drawn);
    drawn.addEventListener("load", () => (frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2));
    const model = card("The model", frame, receipt(saved, fields));
    const scores = evaluation({ ...answer, notes: said }, predicted(target, tables));
    fill(output, scores, model, requests({ Learn: learning, Test: testing }));
    output.firstChild.scrollIntoView({ block: "nearest" });
  }

  function learn() {
    fill(output);
    run = new AbortController();
    return learnAndTest(AbortSignal.any([run.signal, leaving])).catch((problem) => {
      if (problem instanceof Problem) more.open = true;
      throw problem;
    });
  }

  fields.addEventListener("input", () => {
    run?.abort(); // Its score would stand under choices that did not give it.
    fill(output);
    fill(files);
  });
  const lead = `A model learns from ${percent(1 - HELD_SHARE)} of the rows, and is tested on the rest.`;
  return [heading("Predict a column", lead), card(null, fields), output];
}
