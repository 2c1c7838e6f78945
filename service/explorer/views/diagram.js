// A model's decisions, and which of its variables wait for one.

import { ask, fault, json } from "../api.js";
import { spell, typed } from "../values.js";

/** What an address says was observed or decided: a value, as text, for each of some variables. */
export function choicesIn(text = "{}") {
  try {
    const choices = JSON.parse(text);
    if (Object.getPrototypeOf(choices) === Object.prototype)
      return new Map(Object.entries(choices).map(([name, value]) => [name, spell(value)]));
  } catch {
    // It is refused below.
  }
  throw fault("", "What was observed in this address cannot be read. It may have been cut short.");
}

/** Each decision's values. Those of a model inside this one show only in the picture, and in the policies. */
export async function decisionsOf({ item, source, signal }, picture) {
  const own = new Map((item.decisions ?? []).map(({ variable, values }) => [variable, values]));
  const hasOthers = [...(picture?.boxes ?? [])].some(([name, { isDecision }]) => isDecision && !own.has(name));
  if (!hasOthers) return own;
  const { policies } = await json(ask("decide", { source }), signal);
  return new Map(Object.entries(policies).map(([name, [{ options }]]) => [name, Object.keys(options).map(typed)]));
}

/** Tables under which every option is possible, so that every value of every variable shows. */
export const evenChoices = (decisions) =>
  [...decisions].map(([name, values]) => ({ variables: [name], values: { [name]: values }, weight: "1" }));

/** The open decisions and all that depends on them. These have no probabilities yet. */
export function unsettled(parents, decisions, chosen) {
  const waiting = new Set([...decisions.keys()].filter((name) => !chosen.has(name)));
  const chances = Object.entries(parents).filter(([name]) => !decisions.has(name));
  for (const name of waiting) {
    for (const [child, given] of chances) if (given.includes(name)) waiting.add(child);
  }
  return waiting;
}
