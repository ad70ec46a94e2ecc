/* The points of sweeps, as curves along one of the settings that varied. */
/* global charts, card, panels, known, list, greatest, units, lineChart */
"use strict";

const CURVES_MOST = 8;
const COUNTED_SETTINGS = ["ranks", "workers"];

/* A point's settings in words, by key: "read-size 1 MiB". */
function settingWords({ settings, label }) {
  const entries = Object.entries(settings);
  const words = `${label}`.split(", ");
  const worded = label && words.length === entries.length;
  return new Map(entries.map(([key, value], i) => [key, worded ? words[i] : `${key} ${value}`]));
}

/* Counts of workers and ranks lie to scale; the values of other settings evenly, in their order. */
function sweptAxis(points, preferred) {
  const keys = Object.keys(points[0].settings);
  const valuesOf = (name) => [...new Set(points.map(({ settings }) => settings[name]))];
  const key = preferred.find((name) => valuesOf(name).length > 1) || keys[keys.length - 1] || "";
  const values = valuesOf(key);
  if (values.every(known)) values.sort((a, b) => a - b);
  const title = key.replace(/_/g, " ");
  if (COUNTED_SETTINGS.includes(key) && values.every(known)) {
    const margin = Math.max((greatest(values) - values[0]) * 0.08, 0.4);
    const [low, high] = [values[0] - margin, greatest(values) + margin];
    const x = { title, unit: units.count, low, high, ticks: values, gap: 22 };
    return { key, x, place: (value) => value };
  }
  const tick = (i) => (settingWords(points.find(({ settings }) => settings[key] === values[i]))
    .get(key) || "").replace(/^\S+ /, "");
  const ticks = values.map((_, i) => i);
  const x = { title, unit: { tick, value: tick }, low: -0.5, high: values.length - 0.5, ticks };
  return { key, x, place: (value) => values.indexOf(value) };
}

/* One group for each sweep and combination of the other settings; of too many, the fastest. */
function sweptGroups(curves, { key, place }) {
  const groups = new Map();
  for (const { name, points, recommended } of curves) {
    for (const point of points) {
      const others = [...settingWords(point)].filter(([other]) => other !== key);
      const title = [name, ...others.map(([, words]) => words)].filter(Boolean).join(", ");
      const chosen = JSON.stringify(point.settings) === JSON.stringify(recommended);
      if (!groups.has(title)) groups.set(title, []);
      groups.get(title).push({ ...point, x: place(point.settings[key]), chosen });
    }
  }
  const all = [...groups].map(([name, points]) => ({
    name,
    points: points.sort((a, b) => a.x - b.x),
    rank: points.some(({ chosen }) => chosen) ? Number.MAX_VALUE
      : greatest([0, ...points.map((point) => point["rate.mean"])]),
  }));
  const kept = [...all].sort((a, b) => b.rank - a.rank).slice(0, CURVES_MOST);
  return { groups: all.filter((group) => kept.includes(group)), omitted: all.length - kept.length };
}

/* Returns a function that draws one figure of every point, or nothing without points. */
function sweptCharts(allCurves, preferred) {
  const curves = allCurves.map((curve) =>
    ({ ...curve, points: curve.points.filter(({ settings }) => settings instanceof Object) }));
  const all = curves.flatMap(({ points }) => points);
  if (!all.length) return null;
  const axis = sweptAxis(all, preferred);
  const { groups, omitted } = sweptGroups(curves, axis);
  return (parent, spec, value) => lineChart(card(parent), {
    ...spec,
    note: spec.note && `${spec.note}${omitted ? ` ${omitted} slower curves are left out.` : ""}`,
    x: axis.x,
    dots: true,
    series: groups.map(({ name, points }, colour) => ({
      name: name || spec.title,
      colour,
      points: points.map((point) => ({ x: point.x, ...value(point) })),
    })),
  });
}

function drawExtrapolation(parent, estimates, noun) {
  const points = list(estimates).filter(Boolean)
    .map(({ workers, images_per_second: y, low, high }) => ({ x: workers, y, low, high }))
    .filter(({ x }) => x > 0);
  if (!points.length) return;
  const ticks = points.map(({ x }) => x);
  const [low, high] = [ticks[0] / 1.4, greatest(ticks) * 1.4];
  lineChart(card(parent), {
    title: "Estimated, with more cores",
    unit: units.rate(noun),
    x: { title: "workers", unit: units.count, log: true, low, high, ticks, gap: 22 },
    dots: true,
    series: [{ name: "Estimate", colour: 1, hollow: true, points }],
    note: "Extrapolated from the settings that ran, not measured.",
  });
}

charts.scaling = (parent, { curves, extrapolation, noun }) => {
  const draw = sweptCharts(curves, COUNTED_SETTINGS);
  if (!draw) return;
  const note = "Whiskers are 95% intervals.";
  draw(parent, { title: "Throughput", unit: units.rate(noun), height: 280, note },
    (point) => ({
      y: point["rate.mean"],
      low: point["rate.low"],
      high: point["rate.high"],
      label: point.chosen && "recommended",
    }));
  const row = panels(parent);
  for (const [title, unit, path] of [
    ["GPUs busy", units.share, "summary.accelerator_utilization"],
    ["Efficiency", { ...units.share, top: 0 }, "efficiency"],
    [`CPU per ${noun}`, units.milliseconds, "summary.cpu_ms_per_image"],
  ]) {
    draw(row, { title, unit }, (point) => ({ y: point[path] }));
  }
  drawExtrapolation(row, extrapolation, noun);
};

charts.readGrid = (parent, { curves }) => {
  const draw = sweptCharts(curves, ["read_size"]);
  if (!draw) return;
  draw(parent, { title: "Read speed", unit: units.byteRate, height: 240 },
    (point) => ({ y: point.bytes_per_second, label: point.chosen && "recommended" }));
};
