// Making and finding elements. Text always goes in as text.

/**
 * Make an element with these properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} [properties] @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties).append(...children);
  return element;
}

/**
 * Return the element with this id, or throw if there is none of that kind.
 * @template {Element} T @param {ParentNode} root @param {string} id @param {new () => T} kind
 */
export function find(root, id, kind) {
  const element = root.querySelector(`#${id}`);
  if (!(element instanceof kind)) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * Set the element's text if it differs. Writing the same text again would cost a layout.
 * @param {Element} element @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Give a select these options, unless it has just these already.
 * @param {HTMLSelectElement} select @param {[value: string, text: string][]} options
 */
export function setOptions(select, options) {
  const listed = JSON.stringify(options);
  if (select.dataset.listed === listed) return;
  select.dataset.listed = listed;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
}

/**
 * Clear the canvas, and return its size and a pen that both measure in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function clearedCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

/**
 * Call `redraw` when the canvas is resized or the theme changes, since it keeps its old pixels until then.
 * @param {HTMLElement} canvas @param {() => void} redraw @param {AbortSignal} signal
 */
export function whenRestyled(canvas, redraw, signal) {
  const resized = new ResizeObserver(redraw);
  resized.observe(canvas);
  signal.addEventListener("abort", () => resized.disconnect());
  canvas.style.transition = "color 1ms"; // The only news that there is of a change of theme.
  canvas.addEventListener("transitionend", redraw, { signal });
}

/**
 * Follow a drag that starts with this event. `end` hears whether the pointer really moved, and is not called if
 * the browser takes the pointer away.
 * @param {PointerEvent} down @param {(event: PointerEvent) => void} move @param {(moved: boolean) => void} end
 * @param {() => void} [tidy]
 */
export function drag(down, move, end, tidy) {
  const element = /** @type {HTMLElement} */ (down.currentTarget);
  const over = new AbortController();
  const options = { signal: over.signal };
  let moved = false;
  element.setPointerCapture(down.pointerId);
  element.addEventListener(
    "pointermove",
    (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (moved) move(event);
    },
    options,
  );
  element.addEventListener("pointerup", () => end(moved), options);
  element.addEventListener(
    "lostpointercapture",
    () => {
      over.abort();
      tidy?.();
    },
    options,
  );
}

/** Return a function that says whether any of its arguments differs from the last call's. */
export function changeDetector() {
  /** @type {unknown[] | null} */
  let last = null;
  return (/** @type {unknown[]} */ ...values) => {
    const changed = values.some((value, index) => value !== last?.[index]);
    last = values;
    return changed;
  };
}
