// What is stored, as the service draws it.

import { get, send } from "../api.js";
import { card, html } from "../dom.js";
import { notation } from "./library.js";
import { requests } from "./requests.js";

export const drawing = (path) => get(path, { format: "svg" });

/** It is fetched rather than linked, since an image's own request carries no key. */
export async function picture(path, alt, signal) {
  const src = URL.createObjectURL((await send(drawing(path), { signal })).blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  return html("img.picture", { src, alt });
}

export async function conditional({ path, item, signal }) {
  return [
    card(null, await picture(path, `A chart of ${notation(item)}`, signal)),
    requests({ Picture: drawing(path) }),
  ];
}
