// On pages other than the labeller: sends edits that were left waiting, and warns while some still wait
// or the server is away.

import { Refusal, get } from "../core/api.js";
import { closeConnectionDialogs, serverIsAway } from "../core/connection.js";
import { make } from "../core/dom.js";
import { repeatLostClicks } from "../core/navigation.js";
import { outboxOf } from "../core/outbox.js";
import { saveState } from "../core/save-state.js";

/** @import { Component } from "../core/types.js" */

const LOOK_MS = 1000;
const AWAY = "The server cannot be reached. This page carries on once it runs again.";

/** It outlasts the rerun that follows the edit's arrival, and stays until it is clicked. */
let refused = "";

/** @type {WeakMap<ShadowRoot, () => void>} */
const mounted = new WeakMap();

repeatLostClicks();
closeConnectionDialogs();

/**
 * Start sending the waiting edits and showing the warning, and return a function that removes the warning.
 * @param {Component<{project: string}>} component
 */
export function mount({ data, parentElement, setTriggerValue }) {
  mounted.get(parentElement)?.();
  const outbox = outboxOf(data.project);
  const line = make("div", { role: "status", onclick: () => ((refused = ""), show()) });
  line.style.cssText = `position: fixed; bottom: 12px; right: 16px; z-index: 100; padding: 6px 12px; border-radius: 6px;
    font: 600 14px var(--st-font); color: var(--st-red-text-color); background: var(--st-background-color); border: 1px solid`;
  let waited = false;
  /** Why the page has lost its connection. */
  let lost = AWAY;
  /** @param {Event} event */
  function answered(event) {
    const { saved, message } = /** @type {CustomEvent} */ (event).detail;
    if (!saved) refused = `An edit that waited in this browser was not stored: ${message}`;
  }
  async function look() {
    // The server may be running, and no longer take this browser's link.
    const failure = serverIsAway() ? await get("videos").catch((error) => error) : null;
    lost = failure instanceof Refusal ? failure.message : AWAY;
    show();
  }
  function show() {
    const { state, text } = saveState(outbox);
    const troubled = state === "offline" || state === "failed";
    line.textContent = troubled ? text : serverIsAway() ? lost : refused;
    line.hidden = !line.textContent;
    // The page was drawn without the edits that have just arrived.
    if (waited && state === "saved") setTriggerValue("done", Date.now());
    waited = state !== "saved";
  }
  const timer = setInterval(look, LOOK_MS);
  function unmount() {
    outbox.removeEventListener("change", show);
    outbox.removeEventListener("answer", answered);
    clearInterval(timer);
    line.remove();
  }
  outbox.addEventListener("change", show);
  outbox.addEventListener("answer", answered);
  parentElement.append(line);
  mounted.set(parentElement, unmount);
  show();
  return unmount;
}
