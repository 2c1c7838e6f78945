// Where a model's table comes from: the model itself, or a stored name.

import { link } from "../address.js";
import { KINDS } from "../api.js";
import { anchor } from "../dom.js";
import { mapOf } from "../values.js";
import { storedItems } from "./library.js";

/** Nothing for a table that the model has inline. Otherwise { words }, with `editing` if a change there reaches the model. */
export async function originOf(model, variable, signal) {
  if (model.tables.some((entry) => entry.variables?.includes(variable))) return undefined;
  const items = new Map((await storedItems(KINDS, signal)).map((item) => [item.name, item]));
  for (const entry of model.tables.filter((entry) => !entry.variables)) {
    const reference = entry.table ?? entry;
    const [name, revision] = reference.split("@");
    const renamed = mapOf(entry.rename);
    const item = items.get(name);
    const ownName = item?.variables.find((own) => (renamed.get(own) ?? own) === variable);
    if (ownName === undefined) continue;
    const kind = `${item.kind}s`;
    const address = anchor(link([kind, reference]), reference);
    if (revision) return { words: ["This table comes from ", address, ", and stays at that revision."] };
    return {
      words: ["This table comes from ", address, ". A change there reaches each model that follows it."],
      editing: item.kind === "model" ? link([kind, name, "tables"], { variable: ownName }) : link([kind, name, "edit"]),
    };
  }
  return { words: "This table comes from one of the stored names that the model lists." };
}
