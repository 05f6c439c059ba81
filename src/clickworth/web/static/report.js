// Shows a report, the very file that can be downloaded, as if it were part of the page.

export function showReport(frame, address, leftOut = []) {
  frame.onload = () => {
    const { documentElement: root, body } = frame.contentDocument;
    root.classList.add("framed");
    leftOut.forEach((selector) => body.querySelector(selector)?.remove());
    const fit = () => (frame.style.height = `${Math.ceil(body.getBoundingClientRect().height)}px`);
    new ResizeObserver(fit).observe(body);
  };
  frame.hidden = false;
  frame.src = address;
}
