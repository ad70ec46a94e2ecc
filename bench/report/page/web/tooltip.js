/* The values under the pointer, or where a finger has tapped. */
/* global element */
/* exported tooltip */
"use strict";

const tooltip = (() => {
  const GAP = 14;
  const box = element(document.body, "div", { class: "tooltip", role: "status", hidden: "" });

  function hide() {
    box.hidden = true;
  }

  /* ROWS are pairs of a name and a value. */
  function show(event, { title, rows }) {
    box.replaceChildren();
    element(box, "b", {}, title);
    for (const row of rows) {
      const line = element(box, "div");
      for (const text of row) element(line, "span", {}, text);
    }
    box.hidden = false;
    const place = (at, size, room) =>
      `${Math.max(0, at + GAP + size > room ? at - GAP - size : at + GAP)}px`;
    box.style.left = place(event.clientX, box.offsetWidth, document.documentElement.clientWidth);
    box.style.top = place(event.clientY, box.offsetHeight, window.innerHeight);
  }

  /* Calls POINT with the pointer's event while it is over NODE, and with null once it has left.
   * A finger leaves as it lifts, so what it tapped stays until the next tap. */
  function follow(node, point) {
    node.addEventListener("pointerdown", point);
    node.addEventListener("pointermove", point);
    node.addEventListener("pointerleave", (event) => event.pointerType === "touch" || point(null));
  }

  window.addEventListener("scroll", hide);
  window.addEventListener("pointerdown", hide, true);
  return { show, hide, follow };
})();
