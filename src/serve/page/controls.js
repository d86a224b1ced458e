// The buttons with a data-action, and their keys.

/** @typedef {Record<string, (() => void) | false | null | undefined>} Actions */

const buttons = [...document.querySelectorAll("button")].filter((button) => button.dataset.action);

/** @type {Actions} */
let available = {};

/** Adds to what the buttons can do now. @param {Actions} actions */
export function offer(actions) {
  Object.assign(available, actions);
  // A button that is `disabled` would drop the keyboard's focus.
  for (const button of buttons) button.setAttribute("aria-disabled", String(!available[button.dataset.action ?? ""]));
}

export function withdrawAll() {
  available = {};
  offer({});
}

/** @param {HTMLButtonElement} button */
function press(button) {
  const action = available[button.dataset.action ?? ""];
  if (action) action();
}

for (const button of buttons) button.addEventListener("click", () => press(button));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target instanceof HTMLInputElement)
    return;
  const button = buttons.find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toUpperCase());
  if (!button) return;
  event.preventDefault();
  press(button);
});
