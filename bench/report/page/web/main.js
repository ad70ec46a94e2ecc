/* Draws every chart that the report asks for, and keeps them fitted to the page. */
/* global charts, Plot */
"use strict";

function fitPlots() {
  for (const plot of Plot.all) plot.fit();
}

/* Leaves no empty card, nor a heading with nothing under it. */
function removeEmpty(holder) {
  for (const node of [...holder.querySelectorAll(".card, .panels")].reverse()) {
    if (!node.firstChild) node.remove();
  }
  if (holder.firstChild) return;
  const { previousElementSibling: before, nextElementSibling: after } = holder;
  holder.remove();
  if (before.matches("h2") && (!after || after.matches("h2, header"))) before.remove();
}

for (const holder of document.querySelectorAll("[data-chart]")) {
  const data = JSON.parse(holder.firstChild.textContent);
  holder.replaceChildren();
  try {
    charts[holder.dataset.chart](holder, data);
  } catch (error) {
    /* One chart's fault should not cost the reader the others. */
    console.error(error);
    holder.append("This chart could not be drawn from the result's data.");
  }
  removeEmpty(holder);
}

fitPlots();
window.addEventListener("resize", fitPlots);
window.matchMedia("print").addEventListener("change", fitPlots);
window.addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details:not(.wide)")) folded.open = true;
});
