/* What every chart shares: a caption, a legend, axes, marks, hovering and zooming. */
/* global element, shape, list, makeScale, roundUp, tooltip */
/* exported Plot, makeFigure, seriesClass */
"use strict";

const SERIES_COLOURS = 8;
const LETTER_PIXELS = 6.5;
const seriesClass = (series) =>
  `series-${series.idle ? "idle" : series.colour % SERIES_COLOURS}`;

function addSwatch(parent, series, solid) {
  const swatch = shape(parent, "svg", { class: `swatch ${seriesClass(series)}` });
  if (solid) shape(swatch, "rect", { x: 10, width: 12, height: 10, rx: 2 });
  else shape(swatch, "path", { class: "line", d: "M0 5H22" });
}

/* The legend's buttons set `hidden` of their series, and call REDRAW. */
function makeFigure(parent, { title, unit, series, solid, legend: always }, redraw) {
  const figure = element(parent, "figure", { "data-title": title });
  const caption = element(figure, "figcaption");
  element(caption, "b", {}, title);
  element(caption, "span", { class: "unit" }, unit.name);
  const legend = element(caption, "span", { class: "legend" });
  series.forEach((each, index) => {
    if (each.colour === undefined) each.colour = index;
    if ((series.length < 2 && !always) || series.length > SERIES_COLOURS + 1) return;
    const button = element(legend, "button", { type: "button", "aria-pressed": !each.hidden });
    addSwatch(button, each, solid);
    button.append(each.name);
    button.addEventListener("click", () => {
      each.hidden = !each.hidden;
      button.setAttribute("aria-pressed", !each.hidden);
      redraw();
    });
  });
  return figure;
}

/* SPEC is {title, unit, x, series, height, note, marks: [{at, label}], levels: [{at, label}]} and
 * a way to draw:
 *   top(series)          the greatest value in view, unless `y` gives the whole axis
 *   paint(layer, series, plot)
 *   probe(series, plot, pixelX, pixelY)   {title, rows, at} for a tooltip, or nothing */
class Plot {
  constructor(parent, spec) {
    this.spec = spec;
    this.figure = makeFigure(parent, spec, () => this.draw());
    this.svg = shape(this.figure, "svg", { class: "plot", role: "img", "aria-label": spec.title });
    if (spec.note) element(this.figure, "p", { class: "detail" }, spec.note);
    this.companions = spec.x.plots || new Set();
    this.companions.add(this);
    this.listen();
    Plot.all.add(this);
  }

  remove() {
    this.companions.delete(this);
    Plot.all.delete(this);
    this.figure.remove();
  }

  shown() {
    return this.spec.series.filter((series) => !series.hidden);
  }

  fit() {
    if (this.figure.clientWidth !== this.width) this.draw();
  }

  draw() {
    const { spec, svg } = this;
    const height = spec.height || 200;
    this.width = this.figure.clientWidth;
    this.box = {
      left: spec.margin || 58,
      right: Math.max(this.width, 240) - 18,
      top: list(spec.marks).some((mark) => mark.label) ? 20 : 10,
      bottom: height - (spec.x.title ? 38 : 22),
    };
    const { left, right, top, bottom } = this.box;
    const rows = Math.max(3, Math.round((bottom - top) / 40));
    this.x = makeScale(spec.x, left, right);
    this.y = makeScale(spec.y || this.fitValues(rows), bottom, top);
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${right + 18} ${height}`);
    this.drawAxes(rows);

    /* A nested svg clips what a zoom leaves outside. */
    const [width, tall] = [right - left, bottom + 4];
    const layer = shape(svg, "svg",
      { x: left, width, height: tall, viewBox: `${left} 0 ${width} ${tall}` });
    spec.paint(layer, this.shown(), this);
    this.drawMarks();
    this.cursor = shape(svg, "path", { class: "cursor" });
    this.selection = shape(svg, "rect", { class: "selection", y: top, height: bottom - top });
  }

  fitValues(rows) {
    const { unit, levels } = this.spec;
    const top = Math.max(this.spec.top(this.shown()), ...list(levels).map((level) => level.at));
    return { unit, low: 0, high: unit.top || roundUp(top, rows) };
  }

  drawAxes(rows) {
    const { spec, svg, x, y, box: { left, right, bottom } } = this;
    for (const tick of y.ticks(rows, 12)) {
      shape(svg, "path", { class: "grid", d: `M${left} ${y(tick)}H${right}` });
      shape(svg, "text", { class: "y", x: left - 7, y: y(tick) + 4, "text-anchor": "end" },
        (spec.y || spec).unit.tick(tick));
    }
    shape(svg, "path", { class: "axis", d: `M${left} ${bottom}H${right}` });
    const middle = { "text-anchor": "middle" };
    let free = 0;
    for (const tick of x.ticks((right - left) / 70, spec.x.gap || 46)) {
      const label = `${spec.x.unit.tick(tick)}`;
      const half = LETTER_PIXELS * label.length / 2;
      shape(svg, "path", { class: "axis", d: `M${x(tick)} ${bottom}v4` });
      if (x(tick) - half < free || x(tick) + half > right + 20) continue;
      shape(svg, "text", { class: "x", x: x(tick), y: bottom + 16, ...middle }, label);
      free = x(tick) + half + 4;
    }
    shape(svg, "text", { x: (left + right) / 2, y: bottom + 33, ...middle }, spec.x.title);
  }

  drawMarks() {
    const { spec, svg, x, y, box: { left, right, top, bottom } } = this;
    const marks = list(spec.marks).filter((mark) => x.holds(mark.at));
    const crowded = marks.length > (right - left) / 12;
    let free = 0;
    for (const { at, label } of marks) {
      const width = LETTER_PIXELS * (label || "epoch 100").length;
      const start = Math.min(x(at), right - width);
      const fits = start >= free;
      if (fits) free = start + width + 8;
      if (fits || !crowded) shape(svg, "path", { class: "mark", d: `M${x(at)} ${top}V${bottom}` });
      if (fits && label) shape(svg, "text", { class: "flag", x: start, y: 14 }, label);
    }
    for (const { at, label } of list(spec.levels)) {
      shape(svg, "path", { class: "mark", d: `M${left} ${y(at)}H${right}` });
      shape(svg, "text", { class: "note", x: left + 6, y: y(at) + (y(at) < top + 14 ? 13 : -5) },
        label);
    }
  }

  pixel(event) {
    const point = new DOMPoint(event.clientX, event.clientY)
      .matrixTransform(this.svg.getScreenCTM().inverse());
    return [Math.min(Math.max(point.x, this.box.left), this.box.right), point.y];
  }

  hover(event) {
    const found = event && this.spec.probe(this.shown(), this, ...this.pixel(event));
    if (found) tooltip.show(event, found);
    else tooltip.hide();
    for (const { cursor, x, box } of this.companions) {
      const inside = found && x.holds(found.at);
      cursor.setAttribute("d", inside ? `M${x(found.at)} ${box.top}V${box.bottom}` : "");
    }
  }

  listen() {
    const { svg, spec: { x: axis } } = this;
    let anchor = null;
    const dragged = (event) => [anchor, this.pixel(event)[0]].sort((a, b) => a - b);
    const release = () => {
      anchor = null;
      this.selection.setAttribute("width", 0);
    };
    tooltip.follow(svg, (event) => this.hover(event));
    svg.addEventListener("pointermove", (event) => {
      if (anchor === null) return;
      const [from, to] = dragged(event);
      this.selection.setAttribute("x", from);
      this.selection.setAttribute("width", to - from);
    });
    if (!axis.zoom) return;
    svg.addEventListener("dblclick", axis.reset);
    svg.addEventListener("pointercancel", release);
    svg.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      [anchor] = this.pixel(event);
      svg.setPointerCapture(event.pointerId);
    });
    svg.addEventListener("pointerup", (event) => {
      if (anchor === null) return;
      const [from, to] = dragged(event);
      release();
      if (to - from > 6) axis.zoom(this.x.invert(from), this.x.invert(to));
    });
  }
}

Plot.all = new Set();
