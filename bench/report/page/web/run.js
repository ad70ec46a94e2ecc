/* A run as a whole: where its time and CPU went, its latencies and its use of a cache. */
/* global charts, card, panels, known, list, sum, greatest, units, barChart, columnChart */
/* global lineChart */
"use strict";

const CPU_STAGES = ["read", "parse", "decode", "resize", "other"];

function drawThreadTime(parent, { summary, thread_seconds: threads, accelerators }) {
  const { readers, workers } = threads || {};
  const row = (name, source, parts) => {
    const values = source ? parts(source) : [];
    const shares = values.map((value) => (known(value) ? value / sum(values) : null));
    return { name, values: shares, text: `${units.share.value(shares[0])} busy` };
  };
  const stalls = (accelerators || {}).stall_seconds_by_cause || {};
  barChart(parent, {
    title: "Time",
    unit: units.share,
    series: [{ name: "Busy" }, { name: "Waiting for storage" }, { name: "For readers" },
      { name: "For workers" }, { name: "Ahead", idle: true }],
    rows: [
      row("Readers", readers,
        (of) => [of.busy, of.waiting_for_storage, null, null, of.waiting_for_workers]),
      row("Workers", workers, (of) =>
        [of.busy, of.waiting_for_storage, of.waiting_for_readers, null, of.waiting_for_batches]),
      row("GPUs", accelerators, (of) =>
        [of.compute_seconds, stalls.storage, stalls.readers, stalls.cpu, of.meeting_seconds]),
    ],
    note: `Shares of feedbench's threads' time, over ${units.seconds.value(summary.seconds)}. ` +
      "A stage that is ahead waits for the next to take its work.",
  });
}

function drawCpu(parent, summary, noun) {
  const stages = summary.cpu_ms_per_image_by_stage || {};
  barChart(parent, {
    title: `CPU per ${noun}`,
    unit: units.milliseconds,
    series: [{ name: "CPU time" }],
    rows: CPU_STAGES.map((name) => ({ name, values: [stages[name]] })),
    note: `In all ${units.milliseconds.value(summary.cpu_ms_per_image)}.`,
  });
}

charts.stages = (parent, data) => {
  const row = panels(parent);
  const summary = data.summary || {};
  drawThreadTime(card(row), { ...data, summary });
  drawCpu(card(row), summary, data.noun);
};

const WORKER_STATES = {
  cpu: "On a CPU, or queued for one",
  storage: "Waiting for storage",
  main: "Waiting for the main process",
  asleep: "Asleep",
};

charts.loader = (parent, { "loader.worker_time": shares }) => {
  barChart(card(parent), {
    title: "The time of the loader's workers",
    unit: units.share,
    series: [{ name: "Share" }],
    rows: Object.entries(WORKER_STATES)
      .map(([state, name]) => ({ name, values: [(shares || {})[state]] })),
  });
};

function drawLatency(parent, wait) {
  const { edges_seconds: edges, counts } = wait.histogram || {};
  /* A logarithmic axis has no zero, which is where a wait for a ready batch falls. */
  const floor = greatest(list(edges)) / 1e7;
  const bins = list(counts).map((count, i) => {
    const [from, to] = list(edges).slice(i, i + 2);
    const label = `${units.seconds.value(from)} to ${units.seconds.value(to)}`;
    return { from: Math.max(from, floor), to: Math.max(to, floor * 1.2), count, label };
  }).filter(({ from, to, count }) => from > 0 && to > from && known(count));
  if (!bins.length) return;
  const [low, high] = [bins[0].from / 1.3, bins[bins.length - 1].to * 1.3];
  columnChart(card(parent), {
    title: wait.title,
    unit: { ...units.count, name: "count" },
    height: 170,
    x: { unit: units.seconds, log: true, low, high },
    marks: ["p50", "p99"].map((label) => ({ label, at: wait[`${label}_seconds`] })),
    bins,
  });
}

charts.latency = (parent, { waits }) => {
  const row = panels(parent);
  for (const wait of waits) drawLatency(row, wait);
};

charts.cache = (parent, { "cache.curve": curve }) => {
  const { cache_bytes: sizes, hit_ratio: ratios, projected } = curve || {};
  const points = list(sizes).map((x, i) => ({ x, y: list(ratios)[i] }));
  lineChart(card(parent), {
    title: "Hit ratio against cache size",
    unit: units.share,
    x: { title: "cache size", unit: units.bytes, low: 0, high: greatest(list(sizes)) },
    series: [{ name: "Hit ratio", filled: true, points }],
    note: "What a cache that drops the least recently used data would serve after the first " +
      `epoch, up to the size of the dataset.${projected
        ? " Projected from the order in which further epochs would read." : ""}`,
  });
};
