// The line of help follows the pointer and the focus.
for (const type of ["focusin", "mouseover"]) {
  document.addEventListener(type, ({ target }) => {
    const field = target.closest?.(".q-field, [aria-description]");
    const described = field?.closest("[aria-description]") ?? field?.querySelector("[aria-description]");
    const help = described?.getAttribute("aria-description");
    const line = document.querySelector(".help");
    if (!line) return;
    line.dataset.usual ??= line.textContent;
    if (help || target.closest(".q-tab")) line.textContent = help ?? line.dataset.usual;
  });
}

// A picture pans by scrolling, and zooms by its width. A factor of 0 fits it again.
function zoom(canvas, factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const svg = canvas.querySelector("svg");
  const before = svg.getBoundingClientRect().width;
  const after = Math.min(Math.max(before * factor, 200), 4 * svg.viewBox.baseVal.width);
  svg.style.cssText = factor ? `width: ${after}px; max-width: none; max-height: none` : "";
  canvas.scrollLeft = ((canvas.scrollLeft + x) * after) / before - x;
  canvas.scrollTop = ((canvas.scrollTop + y) * after) / before - y;
}

function onCanvas(type, handle) {
  const listen = (event) => {
    const canvas = event.target.closest?.(".canvas");
    if (canvas) handle(canvas, event);
  };
  document.addEventListener(type, listen, { passive: false });
}

onCanvas("wheel", (canvas, event) => {
  const { left, top } = canvas.getBoundingClientRect();
  event.preventDefault();
  zoom(canvas, event.deltaY < 0 ? 1.15 : 1 / 1.15, event.clientX - left, event.clientY - top);
});
onCanvas("keydown", (canvas, { key }) => {
  const factor = { "+": 1.3, "=": 1.3, "-": 0.77, 0: 0 }[key];
  if (factor !== undefined) zoom(canvas, factor);
});
onCanvas("mousemove", (canvas, event) => {
  if (event.buttons === 1) canvas.scrollBy(-event.movementX, -event.movementY);
});
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-zoom]");
  if (button) zoom(button.closest(".picture").querySelector(".canvas"), Number(button.dataset.zoom));
});
