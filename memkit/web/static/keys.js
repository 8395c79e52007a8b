// Shortcuts. An element names its own key in data-key, so a page without it has no such shortcut.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const useKeys = document.getElementById("use-keys");
useKeys.checked = localStorage.getItem("keys") !== "off";
useKeys.addEventListener("change", () => localStorage.setItem("keys", useKeys.checked ? "on" : "off"));

for (const element of all("[data-key]")) element.ariaKeyShortcuts = element.dataset.key;

function step(selector, by) {
  const stops = all(selector);
  const at = stops.indexOf(document.activeElement);
  stops[at < 0 ? 0 : at + by]?.focus();
}

const FALLBACKS = {
  j: () => step("[data-row]", 1),
  k: () => step("[data-row]", -1),
  n: () => step("[data-step]", 1),
  p: () => step("[data-step]", -1),
  "/": () => location.assign(`${home}memory#search`),
};

function actionWhileTyping(event) {
  const field = event.target;
  const isPlainEnter = "enterSends" in field.dataset && !event.shiftKey;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey || isPlainEnter)) {
    return () => field.form.querySelector("[data-send]")?.click();
  }
  if (field.type === "search" && event.key === "ArrowDown") return FALLBACKS.j;
  if (event.key === "Escape" && !field.closest("[popover]")) return () => field.blur();
}

function actionFor(event) {
  if (event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    return actionWhileTyping(event);
  }
  // Ctrl with Alt is how some keyboards type a bracket.
  if (!useKeys.checked || event.metaKey || event.ctrlKey !== event.altKey) return;
  if (document.querySelector(":popover-open") && event.key !== "?") return;
  if (event.target.matches("[data-row]") && /^Arrow(Down|Up)$/.test(event.key)) {
    return event.key === "ArrowDown" ? FALLBACKS.j : FALLBACKS.k;
  }
  const element = all("[data-key]").findLast((one) => one.dataset.key === event.key);
  if (!element) return FALLBACKS[event.key];
  // A key that is held down must not go on to approve what has not been read.
  if (event.repeat && element.matches("button")) return;
  return () => (element.matches("input") ? (element.focus(), element.select()) : element.click());
}

document.addEventListener("keydown", (event) => {
  const action = event.isComposing ? undefined : actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
