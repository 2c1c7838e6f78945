// The API key, which is kept for this tab only and is never part of an address.

import { button, hint, html } from "../dom.js";

const change = document.querySelector("#change-key");
let asking;

export const key = () => sessionStorage.getItem("bayesd-key");

/** Says whether a key was given. Calls that overlap share one dialog. */
export function askForKey(wasRefused) {
  asking ??= new Promise((resolve) => {
    const secret = html("input", {
      id: "key",
      type: "password",
      required: true,
      pattern: "\\s*[!-~]+\\s*",
      autocomplete: "off",
    });
    function onsubmit(event) {
      event.preventDefault();
      sessionStorage.setItem("bayesd-key", secret.value.trim());
      dialog.close("given");
    }
    function onclose() {
      dialog.remove();
      change.hidden = false;
      asking = undefined;
      resolve(dialog.returnValue === "given");
    }
    const dialog = html(
      "dialog",
      { onclose, "aria-label": "API key" },
      html(
        "form.stack",
        { onsubmit },
        html("h2", "This service needs a key"),
        html(
          "div.field",
          html("label", { for: "key" }, "API key"),
          secret,
          wasRefused
            ? html("p.error", { role: "alert" }, "The service does not know that key.")
            : hint("It is kept until you close this tab."),
        ),
        html(
          "div.actions",
          html("button.primary", "Use this key"),
          button("Cancel", () => dialog.close()),
        ),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

change.hidden = !key();
change.addEventListener("click", async () => {
  // A page that failed for want of a key starts again. Any other keeps what was typed into it.
  const hasFailed = document.querySelector("#library .error");
  if ((await askForKey(false)) && hasFailed) location.reload();
});
