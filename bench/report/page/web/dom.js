/* Making nodes, and reading data that may hold anything. A string always becomes text. */
/* exported element, shape, known, list, greatest, least, sum, panels, card, charts */
"use strict";

/* For each name that the report uses, a function (parent, data) that draws. */
const charts = {};

function attach(parent, node, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined && text !== null) node.textContent = text;
  return parent.appendChild(node);
}

function element(parent, tag, attributes = {}, text = undefined) {
  return attach(parent, document.createElement(tag), attributes, text);
}

function shape(parent, tag, attributes = {}, text = undefined) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return attach(parent, node, attributes, text);
}

const card = (parent) => element(parent, "div", { class: "card" });

/* Holds cards side by side, where there is room. */
const panels = (parent) => element(parent, "div", { class: "panels" });

/* No measurement is this large, and arithmetic on one that was would overflow. */
const known = (value) => Number.isFinite(value) && Math.abs(value) < 1e30;
const list = (value) => (Array.isArray(value) ? value : []);
const sum = (values) => values.filter(known).reduce((a, b) => a + b, 0);
const greatest = (values) => values.filter(known).reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.filter(known).reduce((a, b) => Math.min(a, b), Infinity);
