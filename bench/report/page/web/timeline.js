/* A run against time: its rates, its load and its accesses, on one axis. */
/* global charts, card, known, list, greatest, units, timeAxis, lineChart, strokeChart */
/* exported timelinePoints */
"use strict";

const TIMELINE_PANELS = [
  { title: "Throughput", columns: { images_per_second: "Delivered" } },
  {
    title: "Data",
    unit: units.byteRate,
    reads: true,
    columns: {
      bytes_per_second: "Read",
      fetched_bytes_per_second: "Fetched from storage",
      checkpoint_bytes_per_second: "Checkpoints written",
    },
  },
  { title: "GPUs busy", unit: units.share, columns: { accelerator_utilization: "Busy" } },
  {
    title: "CPU",
    unit: units.plain("cores"),
    columns: { cores_used: "Used by the run", workers: "Workers" },
  },
  {
    title: "Memory",
    unit: units.bytes,
    columns: { rss_bytes: "The run's own", page_cache_bytes: "The host's page cache" },
  },
  {
    title: "Read latency",
    unit: units.seconds,
    reads: true,
    columns: { read_latency_seconds: "Mean read", nfs_round_trip_seconds: "NFS round trip" },
  },
];

const TIMELINE_HEIGHT = 132;
const EPOCH_COLOURS_MOST = 4;

function timelinePoints(timeline, column) {
  const { seconds, [column]: values } = timeline || {};
  return list(seconds).map((x, i) => ({ x, y: list(values)[i] }));
}

/* Each visit of a shard, with the times at which even shares of it had been read. */
function accessVisits(access) {
  const { shard, name, epoch, progress_seconds: progress } = access || {};
  return list(shard).map((index, i) => ({
    index,
    name: list(name)[i],
    epoch: list(epoch)[i],
    steps: list(progress).map((times, step) => [list(times)[i], step / (progress.length - 1)])
      .filter((pair) => pair.every(known)),
  })).filter((visit) => known(visit.index) && visit.steps.length > 1);
}

function describeVisit({ name, epoch, steps }) {
  const [[start], [end]] = [steps[0], steps[steps.length - 1]];
  return {
    title: name,
    rows: [["Epoch", units.count.value(epoch)], ["Begun at", units.seconds.value(start)],
      ["Read in", units.seconds.value(end - start)]],
  };
}

function visitSeries(visits) {
  const epochs = [...new Set(visits.map((visit) => visit.epoch))].sort((a, b) => a - b);
  const group = (name, test) => ({ name, items: visits.filter(({ epoch }) => test(epoch)) });
  return epochs.length <= EPOCH_COLOURS_MOST
    ? epochs.map((one) => group(`Epoch ${units.count.value(one)}`, (epoch) => epoch === one))
    : [group("Odd epochs", (epoch) => epoch % 2), group("Even epochs", (epoch) => !(epoch % 2))];
}

function drawAccesses(parent, visits, data, shared) {
  const shards = greatest([data["dataset.shards"], ...visits.map(({ index }) => index + 1)]);
  const sampled = data.access.visits > visits.length
    ? ` ${units.count.value(visits.length)} of ${units.count.value(data.access.visits)} are drawn.`
    : "";
  const random = data["dataset.access"] === "random";
  strokeChart(parent, {
    ...shared,
    title: "Access map",
    unit: { name: "file" },
    height: 250,
    y: strokeChart.rows(shards, units.count),
    series: visitSeries(visits),
    points: ({ index, steps }) => steps.map(([time]) => [time, index]),
    thickness: strokeChart.rowThickness,
    describe: describeVisit,
    note: random ? `A dot is one read, at a random place in its file.${sampled}`
      : "A stroke is one reading of a file. Scattered strokes are files in random order, and " +
        `a staircase is files in sequence.${sampled}`,
  });
  if (random) return;
  strokeChart(parent, {
    ...shared,
    title: "Position within each file",
    unit: units.share,
    y: { unit: units.share, low: 0, high: 1 },
    series: visitSeries(visits),
    points: ({ steps }) => steps,
    thickness: strokeChart.lineThickness,
    describe: describeVisit,
    note: "A rising line is a file read from front to back. Zoom in where they crowd.",
  });
}

charts.timeline = (parent, data) => {
  const visits = accessVisits(data.access);
  const end = greatest(list((data.timeline || {}).seconds));
  if (!known(end)) return;
  const sheet = card(parent);
  /* Reading runs ahead of delivery, so each chart has the marks of its own stage. */
  const marksOf = (starts, stage) => (starts.length > 1 ? starts : [])
    .map((at, i) => ({ at, label: `${stage} epoch ${i + 1}` })).filter(({ at }) => known(at));
  const shared = { x: timeAxis(sheet, 0, end), height: TIMELINE_HEIGHT };
  const delivering = { ...shared, marks: marksOf(data.epoch_starts, "delivering") };
  const reading = { ...shared, marks: marksOf(data.epoch_reads, "reading") };
  const demand = data["accelerators.demand_images_per_second"];
  const leading = {
    unit: units.rate(data.noun),
    height: TIMELINE_HEIGHT + 20,
    levels: known(demand) ? [{ at: demand, label: "what the GPUs want" }] : [],
  };
  TIMELINE_PANELS.forEach((panel, place) => {
    const series = Object.entries(panel.columns)
      .map(([column, name]) => ({ name, points: timelinePoints(data.timeline, column) }))
      .filter(({ points }, i) => i < 2 || points.some(({ y }) => y > 0));
    series[0].filled = true;
    const stage = panel.reads ? reading : delivering;
    lineChart(sheet, { ...stage, ...panel, ...(place ? {} : leading), series });
  });
  if (visits.length) drawAccesses(sheet, visits, data, reading);
};
