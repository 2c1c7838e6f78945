// The page's address holds all that a view shows, so that it can be shared.

import { pathOf, queryOf } from "./api.js";

export const link = (steps, query = {}) => `#/${pathOf(...steps)}?${queryOf(query)}`.replace(/\?$/, "");

export function here() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
  return { steps: path.split("/").map(decodeURIComponent), query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Keeps a view's state in the address, with no new entry in the history. */
export const remember = (query) => history.replaceState(null, "", link(here().steps, query));

export const reload = () => dispatchEvent(new Event("hashchange"));

export function go(address) {
  if (address === location.hash) reload();
  else location.hash = address;
}
