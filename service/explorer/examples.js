// What the start page offers. Each stores its tables, and then opens a question about them.

import { link } from "./address.js";
import { combinations } from "./values.js";

const YES_NO = ["yes", "no"];
const die = (name) => ({ variables: [name], values: { [name]: [1, 2, 3, 4, 5, 6] }, weight: "1" });
const observing = (prior, ...observations) => link(["bayes"], { prior, observations: JSON.stringify(observations) });

/** From the percentage of "yes" for each combination of parents that are themselves yes or no. */
function yesOrNo(variable, given, percentages) {
  const rows = combinations(given.map(() => YES_NO)).flatMap((row, n) => [
    [...row, "yes", `${percentages[n]}%`],
    [...row, "no", `${100 - percentages[n]}%`],
  ]);
  return { given, variables: [variable], rows };
}

export const EXAMPLES = [
  {
    title: "Two dice",
    question: "The first die shows at least 4. How likely is a sum of 10 or more?",
    shows: "Events and conditions",
    stores: {
      "models/two-dice": {
        description: "Two fair dice and their sum.",
        tables: [die("First"), die("Second")],
        define: { Sum: "First + Second" },
      },
    },
    opens: link(["models", "two-dice", "chart"], {
      variable: "Sum",
      event: "Sum >= 10",
      given: "First >= 4",
      exact: true,
    }),
  },
  {
    title: "A rare disease",
    question: "A good test comes back positive. Why are you still probably healthy?",
    shows: "Bayes’ rule",
    stores: {
      "distributions/rare-disease": {
        description: "One person in 500 has it.",
        variables: ["Health"],
        rows: [
          ["ill", "1/500"],
          ["healthy", "499/500"],
        ],
      },
      "conditionals/rare-disease-test": {
        description: "It finds 98% of the ill, and alarms 1% of the healthy.",
        given: ["Health"],
        variables: ["Test"],
        rows: [
          ["ill", "positive", 0.98],
          ["ill", "negative", 0.02],
          ["healthy", "positive", 0.01],
          ["healthy", "negative", 0.99],
        ],
      },
    },
    opens: observing("rare-disease", { table: "rare-disease-test", observed: 'Test == "positive"' }),
  },
  {
    title: "Monty Hall",
    question: "You pick the left door, and the host opens the right one. Should you switch?",
    shows: "The Bayes table and its tree",
    stores: {
      "distributions/monty-car": {
        description: "The door that hides the car.",
        variables: ["Car"],
        rows: [
          ["left", "1/3"],
          ["middle", "1/3"],
          ["right", "1/3"],
        ],
      },
      "conditionals/monty-host": {
        description: "You picked the left door. The host opens another, never the one with the car.",
        given: ["Car"],
        variables: ["Opens"],
        rows: [
          ["left", "middle", "1/2"],
          ["left", "right", "1/2"],
          ["middle", "right", 1],
          ["right", "middle", 1],
        ],
      },
    },
    opens: `${observing("monty-car", { table: "monty-host", observed: 'Opens == "right"' })}&exact=true`,
  },
  {
    title: "A biased coin",
    question: "It landed heads 31 times in 40. What is its chance of heads?",
    shows: "Estimating a number",
    stores: {
      "distributions/coin-bias": {
        description: "A coin’s chance of heads, before any toss: probably near a half.",
        variables: ["Bias"],
        values: { Bias: { start: 0, stop: 1, step: 0.005 } },
        weight: "beta_pdf(Bias, 4, 4)",
      },
    },
    opens: observing("coin-bias", { likelihood: "binomial_pmf(31, 40, Bias)" }),
  },
  {
    title: "An A/B test",
    question: "Page A sold to 120 of 1,000 visitors, and page B to 145. Is B better?",
    shows: "An experiment",
    stores: {
      "conditionals/checkout-test": {
        description: "How many visitors to each page bought something.",
        given: ["Page"],
        variables: ["Bought"],
        counts: [
          ["A", "yes", 120],
          ["A", "no", 880],
          ["B", "yes", 145],
          ["B", "no", 855],
        ],
      },
    },
    opens: link(["conditionals", "checkout-test", "experiment"]),
  },
  {
    title: "A slow website",
    question: "Pages are slow. Is it the database, and what should you check next?",
    shows: "A Bayesian network",
    stores: {
      "models/slow-website": {
        description: "Why a website is slow, from what its dashboards show.",
        tables: [
          yesOrNo("New release", [], [20]),
          yesOrNo("Traffic spike", [], [10]),
          yesOrNo("Memory leak", ["New release"], [15, 1]),
          yesOrNo("Database overloaded", ["New release", "Traffic spike"], [70, 12, 50, 2]),
          yesOrNo("Queue growing", ["Traffic spike"], [85, 5]),
          yesOrNo("Restarts", ["Memory leak"], [80, 3]),
          yesOrNo("Slow pages", ["Memory leak", "Database overloaded"], [98, 70, 90, 4]),
          yesOrNo("Query timeouts", ["Database overloaded"], [75, 2]),
        ],
      },
    },
    opens: link(["models", "slow-website"], { given: '{"Slow pages":"yes"}', target: "Database overloaded" }),
  },
];
