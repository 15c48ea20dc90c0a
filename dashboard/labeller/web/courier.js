// On pages other than the labeller: sends edits that were left waiting, and warns while some still wait
// or the server is away.

import { closeConnectionDialogs, serverIsAway } from "./connection.js";
import { make } from "./dom.js";
import { repeatLostClicks } from "./navigation.js";
import { outboxOf } from "./outbox.js";
import { saveState } from "./save-state.js";

/** @import { Component } from "./types.js" */

const LOOK_MS = 1000;
const AWAY = "The server cannot be reached. This page carries on once it runs again.";

/** @type {WeakMap<ShadowRoot, () => void>} */
const mounted = new WeakMap();

repeatLostClicks();
closeConnectionDialogs();

/** @param {Component<{project: string}>} component */
export function mount({ data, parentElement, setTriggerValue }) {
  mounted.get(parentElement)?.();
  const outbox = outboxOf(data.project);
  const line = make("div", { role: "status" });
  line.style.cssText = `position: fixed; bottom: 12px; right: 16px; z-index: 100; padding: 6px 12px; border-radius: 6px;
    font: 600 14px var(--st-font); color: var(--st-red-text-color); background: var(--st-background-color); border: 1px solid`;
  let waited = false;
  function show() {
    const { state, text } = saveState(outbox);
    const away = serverIsAway();
    line.textContent = away && state === "saved" ? AWAY : text;
    line.hidden = !away && (state === "saved" || state === "saving");
    // The page was drawn without the edits that have just arrived.
    if (waited && state === "saved") setTriggerValue("done", Date.now());
    waited = state !== "saved";
  }
  const timer = setInterval(show, LOOK_MS);
  function unmount() {
    outbox.removeEventListener("change", show);
    clearInterval(timer);
    line.remove();
  }
  outbox.addEventListener("change", show);
  parentElement.append(line);
  mounted.set(parentElement, unmount);
  show();
  return unmount;
}
