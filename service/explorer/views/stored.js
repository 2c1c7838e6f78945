// One revision of a stored name: its heading, and a tab for each way to look at it.

import { link, reload, remember } from "../address.js";
import { fault, get, newestRevision, pathOf, send } from "../api.js";
import { anchor, button, fill, hint, html } from "../dom.js";
import { count, parse } from "../values.js";
import { showing } from "../work.js";
import { distribution } from "./distribution.js";
import { edit } from "./editor.js";
import { experiment } from "./experiment.js";
import { notation } from "./library.js";
import { network } from "./network.js";
import { conditional } from "./picture.js";
import { revisions } from "./revisions.js";
import { modelTables, table } from "./table.js";

const WATCH_PERIOD = 10_000; // This is in milliseconds.
// The question on each tab of the name that was last open, so that a change of tab loses none.
let questions = { name: undefined };

function tabsOf({ kind, given = [], values = {}, causes, counts, estimated }) {
  if (kind === "model") return { network, chart: distribution, tables: modelTables };
  const canBeDrawn = !causes || given.every((name) => Object.hasOwn(values, name));
  return {
    ...(canBeDrawn && { chart: kind === "conditional" ? conditional : distribution }),
    ...(counts && !estimated && { experiment }),
    table,
  };
}

/** Calls `onNews` with the newest revision's number, or null once the name is deleted: at each click, and now and then. */
function watch(path, onNews, signal) {
  async function look() {
    if (document.hidden) return;
    try {
      const newest = await newestRevision(path, signal);
      onNews(newest);
      if (newest === null) clearInterval(timer);
    } catch (problem) {
      if (!problem.mayPass) clearInterval(timer);
    }
  }
  const timer = setInterval(look, WATCH_PERIOD);
  signal.addEventListener("abort", () => clearInterval(timer));
  for (const type of ["click", "visibilitychange"]) document.addEventListener(type, look, { signal });
}

/** Every request of a tab names `source` or `path`, which hold the revision's number, so none mixes two revisions. */
export async function stored({ steps: [kind, reference, wanted], query, signal }) {
  const { text, etag } = await send(get(pathOf(kind, reference)), { signal });
  const item = parse(text);
  const { name } = item;
  const isNewest = reference === name;
  const source = `${name}@${item.revision}`;
  const tabs = new Map(Object.entries({ ...tabsOf(item), ...(isNewest && { revisions, edit }) }));
  const current = wanted || tabs.keys().next().value;
  const links = new Map(
    [...tabs.keys()].map((tab) => [tab, html("a", { "aria-current": tab === current && "page" }, tab)]),
  );
  const number = html("span");
  const news = html("div.news", { role: "status" });
  const content = html("div.stack");
  let shown;

  /** Keeps this tab's question in the address. `others` has fields to pass on to other tabs. */
  function keep(own, others = {}) {
    remember(own);
    questions[current] = own;
    for (const [tab, fields] of Object.entries(others)) questions[tab] = { ...questions[tab], ...fields };
    pointLinks();
  }

  function pointLinks() {
    for (const [tab, node] of links) node.href = link([kind, reference, tab], questions[tab]);
  }

  function showRevision(revision) {
    shown = revision;
    fill(number, `revision ${revision}`);
    fill(news);
  }

  function onNews(newest) {
    const words = newest === null ? `${name} has been deleted.` : `There is a newer revision, ${newest}. `;
    const isTold = news.firstChild?.data === words;
    if (isTold || (newest !== null && newest <= shown)) return;
    fill(news, words, newest && button("Show it", reload));
  }

  function render(tabSignal) {
    if (!tabs.has(current)) throw fault("", `${reference} has no view called “${current}”. Choose one above.`);
    const path = pathOf(kind, source);
    const page = {
      kind,
      name,
      source,
      path,
      etag,
      isNewest,
      item,
      query,
      questions,
      keep,
      showRevision,
      signal: tabSignal,
    };
    return tabs.get(current)(page);
  }

  if (questions.name !== name) questions = { name };
  pointLinks();
  showRevision(item.revision);
  if (isNewest) watch(pathOf(kind, name), onNews, signal);
  showing(content, content, render, signal)();
  const outline = item.graph ? count(Object.keys(item.graph).length, "variable") : notation(item);
  const toNewest = !isNewest && [" · ", anchor(link([kind, name]), "go to the newest")];
  return [
    news,
    html("div.title", html("h1", reference), hint(`${item.kind} · ${outline} · `, number, toNewest)),
    item.description && html("p.lead", item.description),
    html("nav.tabs", { "aria-label": "Views" }, [...links.values()]),
    content,
  ];
}
