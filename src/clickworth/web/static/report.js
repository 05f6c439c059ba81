// Shows a report, the very file that can be downloaded, as if it were part of the page.
import { find, findAll } from "./dom.js";

export function showReport(address) {
  const frame = find("[data-report]");
  frame.onload = () => {
    const { documentElement: root, body } = frame.contentDocument;
    root.classList.add("framed");
    if (frame.dataset.report) findAll(frame.dataset.report, body).forEach((shownAbove) => shownAbove.remove());
    const fit = () => (frame.style.height = `${Math.ceil(body.getBoundingClientRect().height)}px`);
    new ResizeObserver(fit).observe(body);
  };
  frame.hidden = false;
  frame.src = address;
}
