/* Thousands of short strokes against time, one for each access. */
/* global shape, Plot, seriesClass */
/* exported strokeChart */
"use strict";

const STROKE_REACH_PIXELS = 14;

function distanceToStroke(points, { x, y }, pixelX, pixelY) {
  return Math.min(...points.slice(1).map((end, i) => {
    const [startX, startY] = [x(points[i][0]), y(points[i][1])];
    const [alongX, alongY] = [x(end[0]) - startX, y(end[1]) - startY];
    const [toX, toY] = [pixelX - startX, pixelY - startY];
    const projected = (toX * alongX + toY * alongY) / (alongX ** 2 + alongY ** 2 || 1);
    const share = Math.min(Math.max(projected, 0), 1);
    return Math.hypot(toX - share * alongX, toY - share * alongY);
  }));
}

/* A series is {name, items}. SPEC's points(item) gives two or more [time, value], and its
 * describe(item) a tooltip, and its thickness(plot, count) their width. */
function strokeChart(parent, spec) {
  const inView = (series) => series.items
    .map((item) => ({ item, points: spec.points(item) }))
    .filter(({ points }) => points.length > 1 && points[0][0] <= spec.x.high &&
      points[points.length - 1][0] >= spec.x.low);

  function paint(layer, shown, plot) {
    const views = shown.map(inView);
    const width = spec.thickness(plot, views.flat().length);
    shown.forEach((series, i) => {
      const d = views[i].map(({ points }) =>
        `M${points.map(([time, value]) => `${plot.x(time)} ${plot.y(value)}`).join("L")}`).join("");
      const group = shape(layer, "g", { class: seriesClass(series), "data-series": series.name });
      shape(group, "path", { class: "stroke", "stroke-width": width, d });
    });
  }

  function probe(shown, plot, pixelX, pixelY) {
    let best = { distance: STROKE_REACH_PIXELS };
    for (const { item, points } of shown.flatMap(inView)) {
      const distance = distanceToStroke(points, plot, pixelX, pixelY);
      if (distance < best.distance) best = { distance, item };
    }
    return best.item && { at: plot.x.invert(pixelX), ...spec.describe(best.item) };
  }

  return new Plot(parent, { ...spec, solid: true, paint, probe });
}

/* An axis of COUNT rows, the first at the bottom. */
strokeChart.rows = (count, unit) => ({ unit, low: -0.6, high: count - 0.4, whole: true });

/* Strokes that nearly fill such a row, or where rows are thin, that can still be seen. */
strokeChart.rowThickness = ({ y }, count) =>
  Math.min(Math.max((y(0) - y(1)) * 0.7, count < 1000 ? 3 : 2), 6);

/* Lines that grow finer as they crowd. */
strokeChart.lineThickness = (_, count) => Math.min(Math.max(16 / Math.sqrt(count), 0.5), 1.8);
