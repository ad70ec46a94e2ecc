/* Quantities as people read them. A unit has a `name`, formats a `value` in full and a `tick`
 * briefly, and may know which `steps` an axis should take. */
/* global known */
/* exported units */
"use strict";

const units = (() => {
  const digits = (value, most) =>
    value.toLocaleString("en-US", { maximumSignificantDigits: most });
  const brief = (value) => digits(value, 7);
  const number = (value) =>
    (Math.abs(value) >= 1000 ? Math.round(value).toLocaleString("en-US") : digits(value, 3));
  const short = (value) => (value >= 1e6 ? `${brief(value / 1e6)}M` : brief(value));

  function prefixed(value, base, names, format) {
    let power = 0;
    while (power + 1 < names.length && value >= base ** (power + 1) * 0.9999) power++;
    return value === 0 ? "0" : `${format(value / base ** power)} ${names[power]}`;
  }

  const bytes = (value, format) =>
    prefixed(value, 1e3, ["B", "kB", "MB", "GB", "TB", "PB"], format);
  const binary = (value, format) => prefixed(value, 1024, ["B", "KiB", "MiB", "GiB"], format);

  function seconds(value, format) {
    if (value < 120) return prefixed(value * 1e9, 1e3, ["ns", "us", "ms", "s"], format);
    const parts = [[Math.floor(value / 3600), "h"], [Math.floor(value / 60) % 60, "m"],
      [Math.round((value % 60) * 1e3) / 1e3, "s"]];
    return parts.filter(([count]) => count).map(([count, name]) => format(count) + name).join(" ");
  }

  const unit = (name, value, tick, more = {}) =>
    ({ name, value: (amount) => (known(amount) ? value(amount) : "unknown"), tick, ...more });
  const plain = (name) => unit(name, (value) => `${number(value)} ${name}`.trim(), short);
  const scaled = (format, more) =>
    unit("", (value) => format(value, number), (value) => format(value, brief), more);
  const percent = (value) => `${number(value * 100)}%`;

  return {
    plain,
    count: plain(""),
    rate: (noun) => plain(`${noun}s/s`),
    milliseconds: plain("ms"),
    times: unit("", (value) => `${number(value)}×`, brief),
    byteRate: unit("MB/s", (value) => `${number(value / 1e6)} MB/s`, (value) => short(value / 1e6)),
    share: unit("", percent, percent, { top: 1 }),
    bytes: scaled(bytes),
    binaryBytes: scaled(binary),
    seconds: scaled(seconds, {
      steps: [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400],
    }),
  };
})();
