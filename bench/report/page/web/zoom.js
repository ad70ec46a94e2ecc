/* A time axis that several plots share, with its controls. */
/* global element, units */
/* exported timeAxis */
"use strict";

function timeAxis(parent, start, end) {
  const whole = end > start ? end - start : 1;
  const axis = { unit: units.seconds, low: start, high: start + whole, plots: new Set() };
  const controls = element(parent, "div", { class: "controls" });
  const hint = element(controls, "span", { class: "detail" });
  const span = () => axis.high - axis.low;

  function button(text, label, action) {
    const node = element(controls, "button", { type: "button", "aria-label": label }, text);
    node.addEventListener("click", action);
    return node;
  }

  /* Moves both ends by a share of what is shown. */
  const shift = (low, high) => () => axis.zoom(axis.low + low * span(), axis.high + high * span());
  button("+", "Zoom in", shift(0.25, -0.25));
  const whenZoomed = [
    button("−", "Zoom out", shift(-0.5, 0.5)),
    button("←", "Earlier", shift(-0.5, -0.5)),
    button("→", "Later", shift(0.5, 0.5)),
    button("Reset", "Reset zoom", () => axis.reset()),
  ];

  axis.zoom = (low, high) => {
    const width = Math.min(Math.max(high - low, whole / 1e4), whole);
    axis.low = Math.min(Math.max(low, start), start + whole - width);
    axis.high = axis.low + width;
    const zoomed = width < whole * 0.9999;
    for (const node of whenZoomed) node.disabled = !zoomed;
    hint.textContent = zoomed
      ? `Showing ${units.seconds.value(axis.low)} to ${units.seconds.value(axis.high)}`
      : "Drag across a chart to zoom; click a name to hide it";
    for (const each of axis.plots) each.draw();
  };
  axis.reset = () => axis.zoom(start, start + whole);
  axis.reset();
  return axis;
}
