// What a test's result means: in people, and for any prior.

import { remember } from "../address.js";
import { ask, json } from "../api.js";
import { curves, probabilityAxis } from "../charts/curves.js";
import { legend } from "../charts/scales.js";
import { tree } from "../charts/tree.js";
import { card, figures, heading, html, svg, verdict } from "../dom.js";
import { controls, field, fieldsOf, input } from "../forms.js";
import { percent, short, toNumber } from "../values.js";
import { live } from "../work.js";
import { requests } from "./requests.js";

const POPULATION = 10_000;
const INPUTS = [
  ["prevalence", "Prevalence", "2%", "How many have the condition."],
  ["sensitivity", "Sensitivity", "90%", "How many of those test positive."],
  ["specificity", "Specificity", "95%", "How many of the rest test negative."],
];
const GROUPS = [
  ["true_positive", "event", "have it, test positive"],
  ["false_positive", "main", "do not, test positive"],
  ["false_negative", "missed", "have it, test negative"],
  ["true_negative", "rest", "do not, test negative"],
];
const CURVE_STEPS = 200;
const CROWD_WIDTH = 125;
const [COUNT_DIGITS, MOST_DIGITS] = [5, 15];

const people = (number) =>
  Number(short(number, COUNT_DIGITS, [POPULATION])).toLocaleString("en", { maximumSignificantDigits: MOST_DIGITS });

const dot = (person) => `M${person % CROWD_WIDTH} ${Math.floor(person / CROWD_WIDTH)}h.75v.75h-.75z`;

function crowd(counts) {
  let [total, drawn] = [0, 0];
  const groups = GROUPS.map(([name, kind]) => {
    total += counts[name];
    let d = "";
    for (; drawn < Math.round(total); drawn++) d += dot(drawn);
    return svg("path", { class: kind, d });
  });
  const viewBox = `0 0 ${CROWD_WIDTH} ${POPULATION / CROWD_WIDTH}`;
  return [
    svg("svg.crowd", { viewBox, role: "img", "aria-label": "A dot for each of 10,000 people" }, groups),
    legend(GROUPS.map(([name, kind, words]) => ({ kind, name: `${people(counts[name])} ${words}` }))),
  ];
}

function countsTree(counts) {
  const node = (name, number, rest) => ({ name, share: number / POPULATION, figure: "", ...rest });
  const branch = (name, positive, negative) =>
    node(name, positive + negative, {
      figure: people(positive + negative),
      branches: [
        node("positive", positive, { results: [people(positive)], isMarked: true }),
        node("negative", negative, { results: [people(negative)] }),
      ],
    });
  return tree("10,000 people, by condition and result", [
    branch("have it", counts.true_positive, counts.false_negative),
    branch("do not", counts.false_positive, counts.true_negative),
  ]);
}

function curve({ prevalence, sensitivity, specificity }) {
  const posterior = (ifSo, ifNot) => (prior) => (prior * ifSo) / (prior * ifSo + (1 - prior) * ifNot);
  const lines = [
    { name: "after a positive result", kind: "event", at: posterior(sensitivity, 1 - specificity) },
    { name: "after a negative result", kind: "main", at: posterior(1 - sensitivity, specificity) },
  ];
  // The priors are denser at the ends, where the curves are steep.
  const priors = Array.from({ length: CURVE_STEPS + 1 }, (_, n) => (1 - Math.cos((Math.PI * n) / CURVE_STEPS)) / 2);
  const defined = (some, at) => some.map((prior) => [prior, at(prior)]).filter(([, p]) => !Number.isNaN(p));
  const series = lines.map(({ at, ...line }) => ({
    ...line,
    points: defined(priors, at),
    dots: defined([prevalence], at),
  }));
  return curves(
    "The posterior against the prior",
    probabilityAxis("prior: the prevalence"),
    probabilityAxis("posterior"),
    series,
  );
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

async function results(rates, signal) {
  remember(rates);
  const request = ask("bayes/test", rates);
  const answer = await json(request, signal);
  const counts = mapValues(answer.counts, toNumber);
  return [
    card(
      null,
      verdict(
        "After a positive result, the chance of having it is ",
        html("strong", percent(answer.positive_predictive_value)),
      ),
      figures([
        ["Test positive", percent(answer.positive)],
        ["Clear after a negative", percent(answer.negative_predictive_value)],
        ["Likelihood ratio, positive", short(answer.likelihood_ratio_positive)],
        ["Likelihood ratio, negative", short(answer.likelihood_ratio_negative)],
      ]),
    ),
    html(
      "div.pair",
      card("Out of 10,000 people", crowd(counts), countsTree(counts)),
      html("div.stack", card("For any prior", curve(mapValues(rates, toNumber))), requests({ Test: request })),
    ),
  ];
}

export function diagnostic({ query, signal: leaving }) {
  const inputs = INPUTS.map(([name, title, usual, help]) => field(title, input(name, query[name] ?? usual), { help }));
  const fields = controls(html("div.row", inputs));
  const output = html("div.stack");
  live(fields, output, (signal) => results(fieldsOf(fields), signal), leaving);
  return [
    heading("A diagnostic test", "A positive result means less than it seems when the condition is rare."),
    fields,
    output,
  ];
}
