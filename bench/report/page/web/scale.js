/* From values to pixels and back, with round ticks. */
/* exported makeScale, roundUp */
"use strict";

function roundStep(rough, steps = []) {
  const listed = rough > steps[0] && steps.find((step) => step >= rough);
  const power = 10 ** Math.floor(Math.log10(rough));
  return listed || [1, 2, 5, 10].map((times) => times * power).find((step) => step >= rough);
}

/* The end of an axis that starts at zero and holds VALUE. */
function roundUp(value, tickCount) {
  if (!(value > 1e-12)) return 1;
  const step = roundStep(value / tickCount);
  return Math.ceil(value / step - 1e-9) * step;
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: Math.min(count, 100) || 0 }, (_, i) => (first + i) * step + 0);
}

function logTicks(low, high, count) {
  const decades = Math.log10(high / low);
  const within = (times) => multiples(Math.log10(low) - 1, Math.log10(high), 1)
    .flatMap((power) => times.map((time) => time * 10 ** power))
    .filter((tick) => tick >= low && tick <= high);
  if (decades < 0.7) return multiples(low, high, roundStep((high - low) / count));
  return within(decades * 3 <= count ? [1, 2, 5] : [1]);
}

/* AXIS is {low, high, unit, log, ticks, whole}; FROM and TO are the pixels of its ends. */
function makeScale(axis, from, to) {
  const bend = axis.log ? Math.log : (value) => value;
  const unbend = axis.log ? Math.exp : (value) => value;
  const start = bend(axis.low);
  const span = bend(axis.high) - start || 1;

  function candidates(count) {
    if (axis.ticks) return axis.ticks;
    if (axis.log) return logTicks(axis.low, axis.high, count);
    const step = roundStep(span / count, axis.unit.steps);
    return multiples(axis.low, axis.high, axis.whole ? Math.max(step, 1) : step);
  }

  const scale = (value) =>
    Math.round((from + (bend(value) - start) / span * (to - from)) * 100) / 100;
  scale.invert = (pixel) => unbend(start + (pixel - from) / (to - from) * span);
  scale.holds = (value) => value >= axis.low && value <= axis.high;

  /* About COUNT of them, and none within GAP pixels of the one before. */
  scale.ticks = (count, gap) => {
    const kept = [];
    for (const tick of candidates(count)) {
      if (!kept.length || Math.abs(scale(tick) - scale(kept[kept.length - 1])) >= gap) {
        kept.push(tick);
      }
    }
    return kept;
  };
  return scale;
}
