// The requests behind a view, as commands to paste into a shell.

import { curl } from "../api.js";
import { button, fill, html } from "../dom.js";

const LONGEST = 20_000;

/** `named` has a request under each name. The first is shown first. */
export function requests(named) {
  const entries = Object.entries(named).filter(([, request]) => request);
  const code = html("code");
  const tabs = entries.map(([name], index) => button(name, () => choose(index)));
  const copy = button("Copy", copyCommand);
  let command;

  function choose(chosen) {
    command = curl(entries[chosen][1]);
    fill(code, command.length > LONGEST ? `${command.slice(0, LONGEST)}\n… (Copy takes all of it)` : command);
    for (const [index, tab] of tabs.entries()) tab.ariaPressed = String(index === chosen);
    copy.textContent = "Copy";
  }

  async function copyCommand() {
    if (copy.closest("[aria-busy=true]")) return; // The command is of an answer that is about to be replaced.
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code); // A page that came over plain HTTP has no clipboard.
      copy.textContent = "Selected";
    }
  }

  choose(0);
  return html(
    "section.request",
    html("div.bar", html("h2", "The request"), tabs.length > 1 && html("div.tabs", tabs), copy),
    html("pre", { tabindex: 0 }, code),
  );
}
