// What forms do beyond being sent. All of them work without this.
"use strict";

document.querySelector("[data-focus]")?.focus({ preventScroll: true });

for (const choice of document.querySelectorAll("select[data-sends]")) {
  choice.addEventListener("change", () => choice.form.requestSubmit());
}

// The server is told of each tick, so that it is still so after a link and the back button.
for (const form of document.querySelectorAll("form[data-ticks]")) {
  const counter = form.querySelector("[data-ticked]");
  const ticked = (selector) => form.querySelectorAll(`[type=checkbox]${selector}`).length;
  const onOtherPages = counter?.textContent - ticked("[checked]");
  const keep = () => {
    if (counter) counter.textContent = onOtherPages + ticked(":checked");
    const body = new URLSearchParams(new FormData(form));
    fetch(form.dataset.ticks, { method: "POST", body, redirect: "manual", keepalive: true }).catch(() => {});
  };
  form.addEventListener("change", (event) => event.target.matches("input") && keep());
  document.querySelector("[data-tick-all]")?.addEventListener("click", () => {
    const boxes = [...form.querySelectorAll("[type=checkbox]")];
    const areAllTicked = boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = !areAllTicked;
    keep();
  });
}

// A second press would be answered with "decided already", in place of what the first one did.
let isSending = false;
addEventListener("pageshow", () => (isSending = false));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post" || event.submitter?.formMethod === "dialog") return;
  if (isSending) event.preventDefault();
  isSending = true;
});
