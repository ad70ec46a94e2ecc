/* A histogram. */
/* global shape, greatest, sum, units, Plot */
/* exported columnChart */
"use strict";

/* SPEC's `bins` are {from, to, count, label}, on its x axis. */
function columnChart(parent, spec) {
  const { bins } = spec;
  const total = sum(bins.map((bin) => bin.count));

  function paint(layer, _, { x, y }) {
    for (const { from, to, count } of bins.filter((bin) => bin.count > 0)) {
      /* A tail of a few slow requests must not vanish beside millions of fast ones. */
      const height = Math.max(y(0) - y(count), 1.5);
      const width = Math.max(x(to) - x(from) - 1, 1);
      shape(layer, "rect",
        { class: "column series-0", x: x(from) + 0.5, y: y(0) - height, width, height });
    }
  }

  function probe(_, { x }, pixel) {
    const bin = bins.find(({ from, to }) => pixel >= x(from) && pixel <= x(to));
    return bin && {
      title: bin.label,
      rows: [["Count", units.count.value(bin.count)],
        ["Share", units.share.value(bin.count / total)]],
    };
  }

  const top = () => greatest(bins.map((bin) => bin.count));
  return new Plot(parent, { ...spec, series: [], top, paint, probe });
}
