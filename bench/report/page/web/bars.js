/* Horizontal bars with names, stacked where a row has several parts. */
/* global element, known, sum, greatest, tooltip, makeFigure, seriesClass */
/* exported barChart */
"use strict";

function describeBar(row, series, unit) {
  const rows = series.map((each, i) => [each.name, row.values[i]])
    .filter(([, value]) => known(value))
    .map(([name, value]) => [name, unit.value(value)]);
  if (known(row.low)) {
    rows.push(["95% interval", `${unit.value(row.low)} to ${unit.value(row.high)}`]);
  }
  return { title: row.name, rows };
}

/* SPEC is {title, unit, note, level, series: [{name}], rows: [{name, values, low, high, text}]},
 * with a value for each series. Rows without a known value are left out, and then maybe all. */
function barChart(parent, spec) {
  const { unit, series, level } = spec;
  const rows = spec.rows.filter((row) => row.values.some(known));
  if (!rows.length) return null;
  const total = (row) => sum(row.values.filter((_, i) => !series[i].hidden));
  const figure = makeFigure(parent, { ...spec, solid: true }, draw);
  const grid = element(figure, "div", { class: "bars" });
  if (spec.note) element(figure, "p", { class: "detail" }, spec.note);

  function drawTrack(row, top) {
    const track = element(grid, "div", { class: "track" });
    const percent = (value) => `${100 * Math.max(value, 0) / top}%`;
    series.forEach((each, i) => {
      if (each.hidden || !(row.values[i] > 0)) return;
      element(track, "span", { class: `part ${seriesClass(each)}`, "data-series": each.name })
        .style.width = percent(row.values[i]);
    });
    if (known(row.low) && known(row.high)) {
      Object.assign(element(track, "span", { class: "interval" }).style,
        { left: percent(row.low), width: percent(row.high - Math.max(row.low, 0)) });
    }
    if (known(level)) element(track, "span", { class: "level-line" }).style.left = percent(level);
    tooltip.follow(track,
      (event) => (event ? tooltip.show(event, describeBar(row, series, unit)) : tooltip.hide()));
  }

  function draw() {
    const top = unit.top || greatest([level, ...rows.flatMap((row) => [total(row), row.high])]);
    grid.replaceChildren();
    for (const row of rows) {
      element(grid, "span", { class: "name" }, row.name);
      drawTrack(row, top || 1);
      element(grid, "span", { class: "total" }, row.text || unit.value(total(row)));
    }
  }

  draw();
  return { remove: () => figure.remove() };
}
