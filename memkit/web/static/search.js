// Search as you type: fetch the page that the form would lead to, and take its results.
"use strict";

const form = document.getElementById("search").form;
const summary = document.getElementById("summary");
let timer, request;

async function refresh() {
  request?.abort();
  request = new AbortController();
  // An empty project stays, since it overrides the one that the page was started with.
  const given = [...new FormData(form)].filter(([name, value]) => value || name === "project");
  const address = `${home}memory?${new URLSearchParams(given)}`;
  try {
    const response = await fetch(address, { signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const results = page.getElementById("results");
    if (!results) return location.assign(address);
    document.getElementById("results").replaceWith(results);
    summary.textContent = page.getElementById("summary").textContent;
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name !== "AbortError") summary.textContent = "memkit does not answer. Is memkit ui still running?";
  }
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, 80);
});
