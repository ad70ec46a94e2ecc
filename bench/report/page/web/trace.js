/* A traced job: its processes on one timeline, its accesses and its requests, with filters. */
/* global charts, element, card, panels, known, list, sum, least, greatest, units, timeAxis */
/* global lineChart, strokeChart, columnChart, barChart, roundUp */
"use strict";

const LANES_NAMED_MOST = 32;
const PROCESS_COLOURS_MOST = 8;
const PROCESS_BARS_MOST = 256;
const TRACE_MARGIN = 78;

/* The data with every index resolved, and nothing missing. */
function traceModel(data) {
  const hosts = new Set(list(data.processes).map((process) => (process || {}).host));
  const processes = list(data.processes).map((process, index) => {
    const { name, host } = process || {};
    const lane = `${name || `process ${index + 1}`}`;
    return { ...process, index, lane, name: host && hosts.size > 1 ? `${lane} on ${host}` : lane };
  });
  const files = list(data.files)
    .map((file, index) => ({ ...file, index, path: `${(file || {}).path || "unknown"}` }));
  const { columns, rows, total } = data.access_map || {};
  const accesses = list(rows)
    .map((row) => Object.fromEntries(list(columns).map((name, i) => [name, list(row)[i]])))
    .map((access) => ({ ...access, process: processes[access.process], file: files[access.file] }))
    .filter(({ process, file }) => process && file);
  return {
    processes,
    files,
    accesses,
    sampled: total > accesses.length,
    timeline: data.timeline || {},
    buckets: list((data.requests || {}).histogram).filter(Boolean),
  };
}

/* What the filters leave. Totals are exact without a filter on files, else summed from the map. */
function traceSelection(model, process, text) {
  const processes = process ? [process] : model.processes;
  const files = model.files.filter(({ path }) => path.toLowerCase().includes(text.toLowerCase()));
  const rows = new Map(files.map((file, row) => [file, row]));
  const accesses = model.accesses
    .filter((access) => rows.has(access.file) && (!process || access.process === process));
  return { process, processes, rows, accesses, byFile: text !== "", whole: !process && !text };
}

function describeAccess({ process, file, start, offset, end_offset: end, bytes, calls, write }) {
  return {
    title: file.path,
    rows: [["Process", process.name], ["At", units.seconds.value(start)],
      [write ? "Written" : "Read", units.bytes.value(bytes)], ["Calls", units.count.value(calls)],
      ["Offsets", `${units.count.value(offset)} to ${units.count.value(end)}`]],
  };
}

function accessSeries({ processes, accesses }) {
  const timed = accesses.filter(({ start, end }) => known(start) && known(end));
  const reads = timed.filter(({ write }) => !write);
  const series = processes.length > PROCESS_COLOURS_MOST
    ? [{ name: "Reads", items: reads }]
    : processes.map(({ name, index }) =>
      ({ name, colour: index, items: reads.filter(({ process }) => process.index === index) }));
  series.push({ name: "Checkpoints", idle: true, items: timed.filter(({ write }) => write) });
  return series.filter(({ items }) => items.length);
}

function drawRate(parent, { timeline }, { process, byFile }, shared) {
  const { start, bin_seconds: width } = timeline;
  const points = (bins) =>
    list(bins).map((bytes, i) => ({ x: start + (i + 0.5) * width, y: bytes / width }));
  const read = process ? list(timeline.processes)[process.index] : timeline.bytes;
  const series = [{ name: "Read", filled: true, points: points(read) }];
  if (!process && sum(list(timeline.written_bytes)) > 0) {
    series.push({ name: "Checkpoints written", points: points(timeline.written_bytes) });
  }
  const title = byFile ? "Data, of all files" : "Data";
  return lineChart(parent, { ...shared, title, unit: units.byteRate, height: 140, series });
}

function drawAccessMaps(parent, selection, shared) {
  const { processes, rows, accesses } = selection;
  const lanes = new Map(processes.map((process, i) => [process, processes.length - 1 - i]));
  const laneName = (lane) => processes[processes.length - 1 - lane].lane;
  const named = processes.length <= LANES_NAMED_MOST;
  const map = (spec, place) => strokeChart(parent, {
    ...shared,
    series: accessSeries(selection),
    describe: describeAccess,
    thickness: strokeChart.rowThickness,
    points: (access) => [[access.start, place(access)], [access.end, place(access)]],
    ...spec,
  });
  const reach = greatest([1, ...accesses.map((access) => access.end_offset)]);
  return [
    map({
      title: "Processes",
      unit: { name: "when each was reading" },
      height: 44 + 18 * Math.min(processes.length, LANES_NAMED_MOST),
      y: {
        ...strokeChart.rows(processes.length, { tick: laneName }),
        ticks: named ? [...lanes.values()] : null,
      },
    }, ({ process }) => lanes.get(process)),
    map({
      title: "Access map",
      unit: { name: "file, in the order of their names" },
      height: 260,
      y: strokeChart.rows(rows.size, units.count),
    }, ({ file }) => rows.get(file)),
    map({
      title: "Position within each file",
      unit: { name: "offset" },
      height: 160,
      y: { unit: units.bytes, low: 0, high: roundUp(reach, 3) },
      thickness: strokeChart.lineThickness,
      points: ({ start, end, offset, end_offset: last }) =>
        [[start, offset], [end, last]].filter((point) => point.every(known)),
    }),
  ];
}

function drawRequests(parent, { buckets }, { whole, accesses }) {
  const sizes = accesses.filter(({ write, bytes }) => !write && bytes > 0);
  const bins = buckets.map(({ least_bytes: low, greatest_bytes: high, reads }, i) => {
    const inside = ({ bytes, calls }) => bytes / calls > low - 1 && !(high && bytes / calls > high);
    const { value } = units.binaryBytes;
    return {
      from: i,
      to: i + 1,
      count: whole ? reads : sum(sizes.filter(inside).map(({ calls }) => calls)),
      label: known(high) ? `${value(low - 1)} to ${value(high)}` : `Over ${value(low - 1)}`,
    };
  });
  const tick = (i) => units.binaryBytes.value(buckets[i].least_bytes - 1).replace(/ |i?B/g, "");
  const ticks = bins.map(({ from }) => from);
  return bins.length && columnChart(parent, {
    title: "Request sizes",
    unit: { ...units.count, name: "reads" },
    x: { title: "bytes in a read", unit: { tick }, low: 0, high: bins.length, ticks, gap: 34 },
    bins,
    note: whole ? "" : "Under a filter, each call counts with the mean size of its burst.",
  });
}

function drawWorkers(parent, { processes, accesses, byFile }) {
  const matched = (process) =>
    sum(accesses.filter((each) => each.process === process && !each.write).map((a) => a.bytes));
  return barChart(parent, {
    title: "Bytes per worker",
    unit: units.bytes,
    series: [{ name: "Read" }],
    rows: processes.slice(0, PROCESS_BARS_MOST).map((process) =>
      ({ name: process.name, values: [byFile ? matched(process) : process.bytes] })),
    note: processes.length > PROCESS_BARS_MOST ? `The first ${PROCESS_BARS_MOST} are drawn.` : "",
  });
}

function addFilters(parent, { processes }, changed) {
  const controls = element(parent, "div", { class: "controls" });
  const select = element(element(controls, "label", {}, "Process "), "select");
  element(select, "option", {}, "All");
  for (const { name } of processes) element(select, "option", {}, name);
  const input = element(element(controls, "label", {}, "File "), "input",
    { type: "search", placeholder: "part of a path" });
  const apply = () => changed(processes[select.selectedIndex - 1], input.value);
  select.addEventListener("change", apply);
  input.addEventListener("input", apply);
}

charts.trace = (parent, data) => {
  const model = traceModel(data);
  if (!model.processes.length) return;
  const sheet = card(parent);
  addFilters(sheet, model, draw);
  const status = element(sheet, "p", { class: "detail", role: "status" });
  const times = model.accesses.flatMap(({ start, end }) => [start, end]);
  const x = times.some(known) && timeAxis(sheet, least(times), greatest(times));
  const row = panels(parent);
  const [requests, workers] = [card(row), card(row)];
  let drawn = [];

  function draw(process, text) {
    const selection = traceSelection(model, process, text);
    const shared = { x, margin: TRACE_MARGIN };
    const files = new Set(selection.accesses.map(({ file }) => file));
    status.textContent = `${units.count.value(selection.accesses.length)} bursts of calls, on ` +
      `${units.count.value(files.size)} of ${units.count.value(model.files.length)} files.` +
      `${model.sampled ? " They are a random sample, so filtered counts are too low." : ""}`;
    for (const chart of drawn) chart.remove();
    drawn = [
      x && drawRate(sheet, model, selection, shared),
      ...(x && files.size ? drawAccessMaps(sheet, selection, shared) : []),
      drawRequests(requests, model, selection),
      drawWorkers(workers, selection),
    ].filter(Boolean);
    for (const chart of drawn.filter((each) => each.fit)) chart.fit();
  }

  draw(undefined, "");
};
