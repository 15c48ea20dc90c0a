// Streamlit can lose a click on a page's link, when a job's progress asks for the old page just after it.

const PATIENCE_MS = 1500;

let timer = 0;

/** From now on, click a page's link again if it has led nowhere and the person has done nothing since. */
export function repeatLostClicks() {
  for (const type of ["pointerdown", "keydown", "popstate"])
    addEventListener(type, giveUp, { capture: true });
  addEventListener("click", watch, { capture: true });
}

function giveUp() {
  clearTimeout(timer);
}

/** @param {MouseEvent} event */
function watch({ target, isTrusted, ctrlKey, metaKey, shiftKey }) {
  const link = target instanceof Element ? target.closest("nav a") : null;
  if (!(link instanceof HTMLAnchorElement) || !isTrusted || ctrlKey || metaKey || shiftKey) return;
  timer = setTimeout(() => location.pathname === link.pathname || link.click(), PATIENCE_MS);
}
