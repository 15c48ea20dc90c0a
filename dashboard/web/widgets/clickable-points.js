// While a plot's lasso is on, Streamlit passes on no click. This turns a click on a point into a choice of it.

/** @typedef {Element & {on: (type: string, listener: (event: any) => void) => void, emit: Function}} Plot */

/** @type {WeakSet<Element>} */
const watched = new WeakSet();

/** Start watching for clicks on plots, and return a function that stops it. */
export function mount() {
  addEventListener("pointerdown", watch, { capture: true });
  return () => removeEventListener("pointerdown", watch, { capture: true });
}

/** @param {PointerEvent} event */
function watch({ target }) {
  const plot = /** @type {Plot | null} */ (
    target instanceof Element ? target.closest(".js-plotly-plot") : null
  );
  if (!plot || watched.has(plot)) return;
  watched.add(plot);
  // After Plotly has cleared the last lasso, which it does on the same click.
  plot.on("plotly_click", ({ points: [{ curveNumber, pointNumber, pointIndex, data }] }) => {
    // Streamlit copies a point field by field, and a clicked one also holds its axes, which refer to each other.
    const points = [{ curveNumber, pointNumber, pointIndex, data }];
    setTimeout(() => plot.emit("plotly_selected", { points }));
  });
}
