/* Lines through points, with gaps where a value is unknown. */
/* global shape, known, greatest, Plot, seriesClass */
/* exported lineChart */
"use strict";

/* The runs of known points that are in view, or lead into it. */
function visibleStretches(points, { low, high }) {
  const stretches = [[]];
  points.forEach((point, i) => {
    const before = points[i - 1] || point;
    const after = points[i + 1] || point;
    if (after.x < low || before.x > high) return;
    if (known(point.x) && known(point.y)) stretches[stretches.length - 1].push(point);
    else stretches.push([]);
  });
  return stretches.filter((stretch) => stretch.length);
}

function paintDot(group, point, series, { x, y }) {
  const [cx, cy] = [x(point.x), y(point.y)];
  if (known(point.low) && known(point.high)) {
    const [low, high] = [y(Math.max(point.low, 0)), y(point.high)];
    shape(group, "path",
      { class: "whisker", d: `M${cx - 4} ${low}h8m-4 0V${high}m-4 0h8` });
  }
  shape(group, "circle", { class: series.hollow ? "dot hollow" : "dot", cx, cy, r: 3.5 });
}

function paintLabel(layer, point, { x, y, box }) {
  const [cx, cy] = [x(point.x), y(point.y)];
  const side = cx > (box.left + box.right) / 2 ? -1 : 1;
  shape(layer, "circle", { class: "ring", cx, cy, r: 8 });
  shape(layer, "text", {
    class: "note",
    x: cx + 9 * side,
    y: cy + (cy < box.top + 16 ? 20 : -11),
    "text-anchor": side < 0 ? "end" : "start",
  }, point.label);
}

function paintLine(layer, series, plot) {
  const { x, y, spec } = plot;
  const group = shape(layer, "g", { class: seriesClass(series), "data-series": series.name });
  for (const points of visibleStretches(series.points, spec.x)) {
    const d = `M${points.map((point) => `${x(point.x)} ${y(point.y)}`).join("L")}`;
    if (series.filled) {
      shape(group, "path", { class: "area", d: `${d}V${y(0)}H${x(points[0].x)}Z` });
    }
    shape(group, "path", { class: "line", d });
    if (spec.dots || points.length === 1) {
      for (const point of points) paintDot(group, point, series, plot);
    }
  }
}

function paintLines(layer, shown, plot) {
  for (const series of shown) paintLine(layer, series, plot);
  for (const point of shown.flatMap(({ points }) => points)) {
    if (point.label && known(point.y)) paintLabel(layer, point, plot);
  }
}

function nearestPoint(points, x, pixel) {
  const distance = (point) => (known(point.x) ? Math.abs(x(point.x) - pixel) : Infinity);
  return points.reduce((best, point) => (distance(point) < distance(best) ? point : best), {});
}

function probeLines(shown, { x, spec: { unit, x: axis, dots } }, pixel) {
  const nearest = shown.map((series) => nearestPoint(series.points, x, pixel));
  const at = nearestPoint(nearest, x, pixel).x;
  if (!known(at)) return null;
  const rows = shown.flatMap(({ name, points }, i) => {
    const point = nearest[i];
    const beyond = !points.length || at < points[0].x || at > points[points.length - 1].x;
    if (dots ? point.x !== at : beyond) return [];
    const interval = known(point.low)
      ? [["95% interval", `${unit.value(point.low)} to ${unit.value(point.high)}`]] : [];
    return [[name, unit.value(point.y)], ...interval];
  });
  return { at, rows, title: `${axis.title || ""} ${axis.unit.value(at)}`.trim() };
}

/* A series is {name, filled, hollow, points: [{x, y, low, high, label}]}, in the order of x. With
 * `dots`, SPEC shows each point. Draws nothing when no value is known. */
function lineChart(parent, spec) {
  const series = spec.series.filter(({ points }) => points.some((point) => known(point.y)));
  const top = (shown) => greatest(shown
    .flatMap(({ points }) => visibleStretches(points, spec.x).flat())
    .flatMap((point) => [point.y, point.high]));
  if (!series.length) return null;
  return new Plot(parent, { ...spec, series, top, paint: paintLines, probe: probeLines });
}
