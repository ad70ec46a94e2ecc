/* The values under the pointer. */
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

  window.addEventListener("scroll", hide);
  return { show, hide };
})();
