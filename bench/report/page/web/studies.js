/* The charts of qualifications and comparisons. */
/* global charts, card, panels, known, list, greatest, units, lineChart, barChart */
"use strict";

function drawTrials(parent, title, searches, goal) {
  const series = searches.map(({ name, trials }, colour) => ({
    name,
    colour,
    points: list(trials).filter(Boolean)
      .map(({ accelerators, utilization }) => ({ x: accelerators, y: utilization }))
      .sort((a, b) => a.x - b.x),
  }));
  const most = greatest([1, ...series.flatMap(({ points }) => points.map(({ x }) => x))]);
  lineChart(card(parent), {
    title,
    unit: { ...units.share, name: "time busy" },
    x: { title: "accelerators", unit: units.count, low: 0.5, high: most + 0.5, whole: true },
    levels: known(goal) ? [{ at: goal, label: "goal" }] : [],
    dots: true,
    legend: true,
    series,
  });
}

charts.trials = (parent, { accelerators, utilization_goal: goal }) => {
  const row = panels(parent);
  const searches = (key) =>
    list(accelerators).filter(Boolean).map((model) => ({ ...model[key], name: model.name }));
  drawTrials(row, "This client", searches("pipeline"), goal);
  drawTrials(row, "The storage alone", searches("storage"), goal);
};

charts.ceilings = (parent, { measurements }) => {
  const rows = Object.values(measurements || {}).filter(Boolean)
    .map(({ title, bytes_per_second: rate }) => ({ name: title, values: [rate] }));
  barChart(card(parent),
    { title: "Speed of each part", unit: units.byteRate, series: [{ name: "Speed" }], rows });
};

charts.comparison = (parent, { inputs, comparisons }) => {
  const row = panels(parent);
  const others = list(comparisons).filter(Boolean);
  barChart(card(row), {
    title: "Throughput",
    unit: units.imageRate,
    series: [{ name: "Throughput" }],
    rows: list(inputs).filter(Boolean)
      .map(({ path, rate }) => ({ ...rate, name: path, values: [(rate || {}).mean] })),
    note: "Whiskers are 95% intervals.",
  });
  barChart(card(row), {
    title: "Against the first",
    unit: units.times,
    level: 1,
    series: [{ name: "Ratio" }],
    rows: others.flatMap(({ path, metrics }) => list(metrics)
      .filter((metric) => metric && metric.verdict)
      .map(({ name, ratio, low, high, verdict }) => ({
        name: others.length > 1 ? `${path}: ${name}` : name,
        values: [ratio],
        low,
        high,
        text: `${units.times.value(ratio)}, ${verdict}`,
      }))),
    note: "The dashed line is no change.",
  });
};
