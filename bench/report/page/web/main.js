/* Draws every chart that the report asks for, and keeps them fitted to the page. */
/* global charts, element, Plot */
"use strict";

/* A table that is too wide for the screen gives each row as a list, under the columns' titles. */
function fitTable(table) {
  for (const form of ["", "tight"]) {
    table.className = form;
    if (table.offsetWidth <= table.parentNode.clientWidth) return;
  }
  const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex];
  table.className = "stacked";
}

function fitPlots() {
  for (const plot of Plot.all) plot.fit();
}

function fitAll() {
  fitPlots();
  document.querySelectorAll("table").forEach(fitTable);
}

/* These would reorder the text beside them. The rest of the page shows their bytes too. */
function disarm(_, value) {
  const bytes = (control) => encodeURIComponent(control).toLowerCase().replace(/%/g, "\\x");
  return typeof value === "string"
    ? value.replace(/[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, bytes) : value;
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
  const data = JSON.parse(holder.firstChild.textContent, disarm);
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

/* A browser would break a line after the dashes of a flag. */
for (const commands of document.querySelectorAll("pre")) {
  const pieces = commands.textContent.split(/\B(--?[\w-]+)/);
  commands.replaceChildren();
  pieces.forEach((piece, i) =>
    (i % 2 ? element(commands, "span", { class: "flag" }, piece) : commands.append(piece)));
}

fitAll();
window.addEventListener("resize", fitAll);
document.addEventListener("toggle",
  ({ target }) => target.querySelectorAll("table").forEach(fitTable), true);
window.matchMedia("print").addEventListener("change", fitPlots);
window.addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details:not(.wide)")) folded.open = true;
});
