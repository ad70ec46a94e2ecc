/* Several runs, laid over each other. */
/* global charts, card, known, list, greatest, units, barChart, lineChart, timeAxis */
/* global timelinePoints */
"use strict";

const overlayPanels = (noun) => [
  ["Throughput", units.rate(noun), "images_per_second"],
  ["Fetched from storage", units.byteRate, "fetched_bytes_per_second"],
  ["GPUs busy", units.share, "accelerator_utilization"],
  ["CPU", units.plain("cores"), "cores_used"],
];

charts.overlay = (parent, { runs, noun }) => {
  barChart(card(parent), {
    title: "Mean throughput",
    unit: units.rate(noun),
    series: [{ name: "Throughput" }],
    rows: runs.map((run) => ({ ...run, values: [(run.summary || {}).images_per_second] })),
  });
  const end = greatest(runs.flatMap(({ timeline }) => list(timeline.seconds)));
  if (!known(end)) return;
  const sheet = card(parent);
  const x = timeAxis(sheet, 0, end);
  for (const [title, unit, column] of overlayPanels(noun)) {
    const series = runs.map(({ name, timeline }, colour) =>
      ({ name, colour, points: timelinePoints(timeline, column) }));
    lineChart(sheet, { title, unit, x, series, height: 170, legend: true });
  }
};
