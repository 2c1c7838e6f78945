// The arms of an experiment, compared from a table's counts, and a way to add to them.

import { reload } from "../address.js";
import { ask, change, fault, json, pathOf } from "../api.js";
import { curves } from "../charts/curves.js";
import { highest } from "../charts/scales.js";
import { card, fill, grid, html, notes } from "../dom.js";
import { expression, field, fieldsOf, form, input, select } from "../forms.js";
import {
  columnsOf,
  combinations,
  domain,
  equals,
  percent,
  percentBeside,
  short,
  spell,
  toNumber,
  typed,
} from "../values.js";
import { live, writingForm } from "../work.js";
import { requests } from "./requests.js";

const COLOURS = ["main", "event", "third", "fourth", "fifth", "earlier"];
const PRIOR_CASES = 2; // The service's prior, Beta(1, 1), is worth two cases.
const ACCURACY = 1e-6; // Of the service's probabilities, and of a loss as a share of its rate.
const TICK_DIGITS = 12;
const STEPS = 200;
const REACH = 4.5; // Standard deviations on each side of a curve's mean.
const MOST_OUTCOMES = 200;
const SUCCESS = /^(true|yes|1)$/i;

const armName = ({ arm }) => (arm === null ? "all cases" : spell(arm));

/** The density of an arm's rate, as points. It is a beta distribution, which the mean and the cases settle. */
function density({ mean, cases }) {
  const [rate, total] = [toNumber(mean), toNumber(cases) + PRIOR_CASES];
  const deviation = Math.sqrt((rate * (1 - rate)) / (total + 1));
  const low = Math.max(0, rate - REACH * deviation);
  const step = (Math.min(1, rate + REACH * deviation) - low) / STEPS;
  const rates = Array.from({ length: STEPS }, (_, n) => low + step * (n + 0.5));
  const [a, b] = [rate * total, (1 - rate) * total];
  // Heights are relative to that at the mean, so that none overflows.
  const heights = rates.map((x) => Math.exp((a - 1) * Math.log(x / rate) + (b - 1) * Math.log((1 - x) / (1 - rate))));
  const area = step * heights.reduce((sum, height) => sum + height);
  return rates.map((x, n) => [x, heights[n] / area]);
}

function armCurves(arms, ranked, event) {
  const leaders = ranked.slice(0, COLOURS.length);
  const drawn = arms.filter((arm) => leaders.includes(arm));
  const series = drawn.map((arm, n) => ({ name: armName(arm), kind: COLOURS[n], points: density(arm) }));
  const points = series.flatMap((one) => one.points);
  const rates = points.map(([x]) => x);
  const write = (mark) => `${short(100 * mark, TICK_DIGITS)}%`;
  const across = { title: `the rate of ${event}`, low: Math.min(...rates), high: highest(rates), write };
  const up = { title: "density", low: 0, high: highest(points.map(([, y]) => y)) };
  return [
    curves("What each arm’s rate may be", across, up, series),
    drawn.length < arms.length && html("p.hint", `These are the ${drawn.length} arms most likely to be the best.`),
  ];
}

/** A figure over its interval. */
function estimate(middle, [low, high]) {
  const ends = [low, high].map((end) => percentBeside(end, [middle])).join(" to ");
  return [percentBeside(middle, [low, high]), html("p.hint", ends)];
}

function armCells(arm) {
  const isBaseline = !("lift" in arm);
  const lift = arm.lift ? estimate(arm.lift.median, arm.lift.interval) : "undefined";
  const isLossNoise = toNumber(arm.expected_loss) < ACCURACY * toNumber(arm.mean);
  return [
    [armName(arm), html("p.hint", `${short(arm.cases)} cases`)],
    estimate(arm.mean, arm.interval),
    isBaseline ? "baseline" : lift,
    [chance(arm), html("p.hint", `loss ${isLossNoise ? "≈0%" : percentBeside(arm.expected_loss, [])}`)],
  ];
}

/** It is known only so well, so it never reads as impossible or certain. */
const chance = ({ probability_best }) =>
  percent(Math.min(Math.max(toNumber(probability_best), ACCURACY), 1 - ACCURACY));

function comparison({ arms, notes: said }, event) {
  const ranked = arms.toSorted((a, b) => toNumber(b.probability_best) - toNumber(a.probability_best));
  const [leader] = ranked;
  const hasRivals = arms.length > 1;
  const columns = hasRivals ? ["arm", "rate", "lift", "chance of being best"] : ["arm", "rate"];
  const verdict = hasRivals
    ? [`The chance that ${armName(leader)} is the best: `, html("strong", chance(leader))]
    : ["The rate is about ", html("strong", percentBeside(leader.mean, leader.interval))];
  const loss = " The loss is how many points of the rate you expect to give up by keeping that arm.";
  return card(
    null,
    html("p.verdict", { role: "status" }, verdict),
    armCurves(arms, ranked, event),
    grid(columns, arms, (arm) => armCells(arm).slice(0, columns.length), columns.length - 1),
    html("p.hint", "Each rate starts from a flat prior. The ranges are 90% credible intervals.", hasRivals && loss),
    notes(said),
  );
}

function outcomesOf(table) {
  const domains = columnsOf(table).map((_, column) => domain(table, column));
  const size = domains.reduce((product, values) => product * values.length, 1);
  return size <= MOST_OUTCOMES ? combinations(domains) : table.rows.map((row) => row.slice(0, -1));
}

function adding({ kind, name, item, signal }) {
  const columns = columnsOf(item);
  const added = new Map();
  const commands = html("div");
  let attemptKey;

  function request() {
    const filled = [...added].filter(([, text]) => text);
    const caseOf = ([outcome]) => Object.fromEntries(columns.map((column, n) => [column, outcome[n]]));
    const body = { cases: filled.map(caseOf), times: filled.map(([, text]) => typed(text)) };
    return (
      filled.length > 0 && { ...ask(pathOf(kind, name, "learn"), body), headers: { "Idempotency-Key": attemptKey } }
    );
  }

  function cells(outcome) {
    function oninput({ target }) {
      added.set(outcome, target.value.trim());
      attemptKey = crypto.getRandomValues(new BigUint64Array(1)).join(); // With it, a second try counts once.
      fill(commands, request() && requests({ Add: request() }));
    }
    const label = `New cases of ${outcome.map(spell).join(", ")}`;
    return [...outcome.map(spell), input(null, "", { oninput, "aria-label": label, placeholder: 0, class: "count" })];
  }

  async function add() {
    if (!request()) throw fault("", "Type how many new cases there were of at least one outcome.");
    await change(request());
    if (!signal.aborted) setTimeout(reload); // By then the form counts as saved.
  }

  const hint = html("span.hint", "A negative number takes cases back.");
  const fields = writingForm(
    add,
    grid([...columns, "new cases"], outcomesOf(item), cells, 1),
    html("div.actions", html("button.primary", "Add"), hint),
  );
  return [card("Add counts", fields), commands];
}

function likelyEvent(table) {
  const columns = columnsOf(table);
  const values = domain(table, columns.length - 1);
  return equals(columns.at(-1), values.find((value) => SUCCESS.test(spell(value))) ?? values[0]);
}

export function experiment(page) {
  const { item, source, query } = page;
  const columns = columnsOf(item);
  const splits = item.given?.length ? columns : [["", "none: one rate"], ...columns];
  const fields = form(
    "form.controls",
    null,
    html(
      "div.row",
      field("Arms", select("by", query.by, splits)),
      field("Baseline", input("baseline", query.baseline, { placeholder: "the first arm" })),
      field("The best rate is the", select("best", query.best, ["highest", "lowest"])),
    ),
    html(
      "div.row",
      field("Event, whose rate is compared", expression("event", query.event ?? likelyEvent(item))),
      field("Given, for a segment", expression("given", query.given, "all cases")),
    ),
  );
  const output = html("div.stack");
  async function render(signal) {
    const state = fieldsOf(fields);
    page.keep(state);
    const filled = Object.entries(state).filter(([, text]) => text.trim());
    if (!state.event.trim()) throw fault("/event", `Say what counts as a success, such as ${likelyEvent(item)}.`);
    const request = ask("compare", { source, ...Object.fromEntries(filled) });
    return [comparison(await json(request, signal), state.event), requests({ Compare: request })];
  }
  live(fields, output, render, page.signal);
  return [fields, output, page.isNewest && adding(page)];
}
