/* Several runs, laid over each other. */
/* global charts, card, known, list, greatest, units, barChart, lineChart, timeAxis */
/* global timelinePoints */
"use strict";

const OVERLAY_PANELS = [
  ["Throughput", units.imageRate, "images_per_second"],
  ["Fetched from storage", units.byteRate, "fetched_bytes_per_second"],
  ["Accelerators busy", units.share, "accelerator_utilization"],
  ["CPU", units.plain("cores"), "cores_used"],
];

charts.overlay = (parent, { runs }) => {
  barChart(card(parent), {
    title: "Mean throughput",
    unit: units.imageRate,
    series: [{ name: "Throughput" }],
    rows: runs.map((run) => ({ ...run, values: [(run.summary || {}).images_per_second] })),
  });
  const end = greatest(runs.flatMap(({ timeline }) => list(timeline.seconds)));
  if (!known(end)) return;
  const sheet = card(parent);
  const x = timeAxis(sheet, 0, end);
  for (const [title, unit, column] of OVERLAY_PANELS) {
    const series = runs.map(({ name, timeline }, colour) =>
      ({ name, colour, points: timelinePoints(timeline, column) }));
    lineChart(sheet, { title, unit, x, series, height: 170, legend: true });
  }
};
