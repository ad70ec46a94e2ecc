/* The charts of qualifications, checkpoints, comparisons and trends. */
/* global charts, card, panels, known, list, greatest, least, units, lineChart, barChart */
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
    x: { title: "emulated GPUs", unit: units.count, low: 0.5, high: most + 0.5, whole: true },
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

charts.comparison = (parent, { inputs, noun }) => {
  barChart(card(parent), {
    title: "Throughput",
    unit: units.rate(noun),
    series: [{ name: "Throughput" }],
    rows: list(inputs).filter(Boolean)
      .map(({ path, rate }) => ({ ...rate, name: path, values: [(rate || {}).mean] })),
    note: "Whiskers are 95% intervals.",
  });
};

charts.transfers = (parent, { rows }) => {
  barChart(card(parent), {
    title: "Time taken",
    unit: units.seconds,
    series: [{ name: "Time" }],
    rows: rows.filter(Boolean).map(({ name, seconds, flattered }) =>
      ({ name: flattered ? `${name}, left out` : name, values: [seconds] })),
  });
};

charts.ratios = (parent, { rows }) => {
  const judged = rows.filter(({ outcome }) => outcome);
  barChart(card(parent), {
    title: "Against the first",
    unit: units.times,
    level: 1,
    series: [{ name: "Ratio" }],
    rows: judged.map((row) =>
      ({ ...row, values: [row.ratio], text: `${units.times.value(row.ratio)}, ${row.outcome}` })),
    note: "The dashed line is no change, and whiskers are 95% intervals.",
  });
};

/* Times are seconds since 1970, and the ticks are those of the results themselves. */
function dateAxis(times) {
  const [first, last] = [least(times), greatest(times)];
  const iso = (time) => new Date(time * 1e3).toISOString();
  const [from, to] = last - first > 2 * 86400 ? [0, 10] : [11, last - first > 600 ? 16 : 19];
  const margin = Math.max((last - first) * 0.08, 1);
  const value = (time) => `${iso(time).slice(0, 16).replace("T", " ")} UTC`;
  const unit = { tick: (time) => iso(time).slice(from, to), value };
  return { unit, low: first - margin, high: last + margin, ticks: times, gap: 8 };
}

charts.trend = (parent, { curves, noun }) => {
  const rates = new Map([["images/s", units.rate(noun)], ["bytes/s", units.byteRate]]);
  const row = panels(parent);
  for (const { name, unit, points: results } of curves) {
    const points = results.map(({ started, value }) => ({ x: Date.parse(started) / 1e3, y: value }))
      .filter(({ x }) => known(x));
    if (!points.length) continue;
    lineChart(card(row), {
      title: `${name}, by date`,
      unit: rates.get(unit) || units.plain(`${unit}`),
      x: dateAxis(points.map(({ x }) => x)),
      dots: true,
      series: [{ name, points }],
    });
  }
};
