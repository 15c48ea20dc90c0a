// Progress bars that ask the server themselves. Rerunning the page for them would slow the very work they show.

import { jobState, pause, post } from "../core/api.js";
import { make, write } from "../core/dom.js";

/** @import { Component } from "../core/types.js" */
/** @typedef {{jobs: {id: number, title: string}[], refreshSeconds: number | null}} Panel */

const POLL_MS = 300;
const AGAIN_MS = 5000;
const SLOWING_MS = 10000;
const MOST_SLOWING = 7;

const STYLE = `
.job { display: grid; grid-template-columns: 1fr auto; gap: 4px 16px; align-items: center; margin-bottom: 6px;
  font: 14px var(--st-font); color: var(--st-text-color); overflow-wrap: anywhere; }
.bar { height: 8px; border-radius: 4px; overflow: hidden; background: var(--st-secondary-background-color); }
.bar div { width: 0; height: 100%; background: var(--st-primary-color); }
button { grid-area: 1 / 2 / 3; height: 40px; padding: 0 12px; border: 1px solid var(--st-border-color); border-radius: 8px;
  font: inherit; color: inherit; background: none; cursor: pointer; }
button:hover { background: var(--st-secondary-background-color); }`;

/** Streamlit calls `mount` again at each rerun. @type {WeakMap<ShadowRoot, {jobs: string, stop: () => void}>} */
const mounted = new WeakMap();

/** Show a bar for each job, and return a function that removes them. @param {Component<Panel>} component */
export function mount({ data, parentElement, setTriggerValue }) {
  const jobs = JSON.stringify(data.jobs);
  if (mounted.get(parentElement)?.jobs !== jobs) {
    mounted.get(parentElement)?.stop();
    const over = new AbortController();
    const rows = data.jobs.map(row);
    const panel = make(
      "div",
      {},
      make("style", { textContent: STYLE }),
      ...rows.map(({ element }) => element),
    );
    parentElement.append(panel);
    over.signal.addEventListener("abort", () => panel.remove());
    mounted.set(parentElement, { jobs, stop: () => over.abort() });
    void watch(rows, data.refreshSeconds, () => setTriggerValue("done", Date.now()), over.signal);
  }
  return () => {
    mounted.get(parentElement)?.stop();
    mounted.delete(parentElement);
  };
}

/** @param {Panel["jobs"][number]} job */
function row({ id, title }) {
  const text = make("span", {}, title);
  const filled = make("div");
  const bar = make("div", { className: "bar", role: "progressbar", ariaLabel: title }, filled);
  const cancel = make("button", { onclick: () => post(`jobs/${id}/cancel`).catch(() => {}) }, "Cancel");

  /** Whether the job has ended. */
  async function update() {
    const answer = await jobState(id);
    if (answer.state !== "running") return true;
    write(text, `${title} · ${answer.message}`);
    bar.ariaValueNow = String(Math.round(100 * (answer.share ?? 0)));
    filled.style.width = `${bar.ariaValueNow}%`;
    return false;
  }

  return { element: make("div", { className: "job" }, text, bar, cancel), update };
}

/**
 * Has the page drawn again when a job ends, and meanwhile now and then, ever more rarely.
 * @param {ReturnType<typeof row>[]} rows @param {number | null} refreshSeconds
 * @param {() => void} redraw @param {AbortSignal} signal
 */
async function watch(rows, refreshSeconds, redraw, signal) {
  const began = performance.now();
  for (let drawn = began, patience = AGAIN_MS; !signal.aborted; await pause(POLL_MS)) {
    const ended = (await Promise.all(rows.map(({ update }) => update()))).includes(true);
    const now = performance.now();
    const rest = 1000 * (refreshSeconds ?? Infinity) * Math.min(1 + (now - began) / SLOWING_MS, MOST_SLOWING);
    if (signal.aborted || !(ended || now - drawn > rest)) continue;
    redraw();
    drawn = now;
    if (!ended) continue;
    // Asking again interrupts a page that is slow to draw, so it is only for a request that got lost.
    await pause(patience);
    patience *= 2;
  }
}
