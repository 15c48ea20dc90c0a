// The review queue: a stretch loops, one key decides it, and the next begins. Decisions go by the outbox.

import { chord } from "../core/chords.js";
import { closeConnectionDialogs } from "../core/connection.js";
import { find, make, write } from "../core/dom.js";
import { outboxOf } from "../core/outbox.js";
import { saveState } from "../core/save-state.js";
import { Viewer } from "../viewer/viewer.js";

/** @import { Component, Edit, Label, Segment } from "../core/types.js" */
/** @import { Row } from "../viewer/viewer.js" */
/**
 * @typedef {object} Entry Frames `start` to `stop - 1` are decided, and `from` to `to - 1` are shown.
 * @property {number} video
 * @property {string} name
 * @property {number} track
 * @property {number} face
 * @property {string} who
 * @property {{track: number, who: string, labels: Segment[]}[]} others Those who are labelled speaking meanwhile.
 * @property {number} start
 * @property {number} stop
 * @property {number} from
 * @property {number} to
 * @property {keyof typeof REASONS} reason
 * @property {number} truth
 * @property {Segment[]} labels
 * @property {Row[]} rows
 */
/** @typedef {{project: string, colours: Record<Label, string>, key: string, methods: string[], entries: Entry[]}} Queue */

closeConnectionDialogs();

const REASONS = {
  contradicted: "The scores contradict this label.",
  overlap: "Accepted, but somebody else is labelled speaking at the same time.",
  flicker: "Accepted, but it lasts only a moment between two opposite labels.",
  weak: "Accepted with low confidence.",
  disputed: "The methods disagree here.",
  uncertain: "The scores are unsure here.",
  left: "This suggestion has not been accepted.",
  annotators: "The annotators disagree here. Your key goes to the reference layer.",
};
const MARKUP = `<style>
#reviewer { display: grid; gap: 8px; font: 14px var(--st-font); color: var(--st-text-color); outline: none; --picture: clamp(200px, 100vh - 470px, 560px); }
header, #keys { display: flex; flex-wrap: wrap; gap: 6px 12px; align-items: center; }
#place { flex: 1; min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
#keys button { height: 34px; padding: 0 12px; border: 1px solid var(--st-border-color); border-radius: 6px; background: none; color: inherit; font: inherit; cursor: pointer; }
#keys button:disabled { opacity: 0.4; cursor: default; }
[data-showing="false"] #keys button:nth-child(-n + 4) { opacity: 0.4; transition: opacity 0s 0.3s; }
kbd { margin-left: 6px; opacity: 0.65; font: inherit; }
a { color: var(--st-primary-color); }
[data-state="offline"], [data-state="failed"], #refusal { color: var(--st-red-text-color); }
</style>
<header><b id="count"></b><span id="reason"></span><span id="place"></span>
<a id="open">Open in the labeller</a><span id="saved" role="status"></span></header>
<div id="keys"></div><div id="refusal" role="alert"></div><div id="stage"></div>`;

/** @type {WeakMap<ShadowRoot, Reviewer>} */
const mounted = new WeakMap();

/**
 * Show the queue, and return a function that removes it. A rerun of the page leaves the place in the queue alone.
 * @param {Component<Queue>} component
 */
export function mount({ data, parentElement }) {
  const shown = mounted.get(parentElement);
  if (shown?.queue.key !== data.key) {
    shown?.close();
    mounted.set(parentElement, new Reviewer(parentElement, data));
  }
  return () => {
    mounted.get(parentElement)?.close();
    mounted.delete(parentElement);
  };
}

class Reviewer {
  #over = new AbortController();
  #root = make("div", { id: "reviewer", innerHTML: MARKUP, tabIndex: -1 });
  #index = 0;
  /** The keys of the decisions made here, by place in the queue. @type {Map<number, string>} */
  #decided = new Map();
  /** The label that each place was given last. @type {Map<number, Label | null>} */
  #given = new Map();
  /** Those that were undone, the latest last. @type {[number, string][]} */
  #undone = [];
  /** @type {Viewer | null} */
  #viewer = null;
  /** @type {HTMLButtonElement[]} */
  #needingAnEntry = [];
  #outbox;

  /** @param {ShadowRoot} parent @param {Queue} queue */
  constructor(parent, queue) {
    const outbox = (this.#outbox = outboxOf(queue.project));
    // The server drew up the queue without the decisions that were still on their way to it.
    const decisions = standing([...outbox.saved, ...outbox.keys().flatMap((key) => outbox.edit(key) ?? [])]);
    this.queue = {
      ...queue,
      entries: queue.entries.filter((entry) => !decisions.some((edit) => decides(edit, entry))),
    };
    const options = { signal: this.#over.signal };
    /** @type {[key: string, shown: string, title: string, run: () => void][]} */
    const commands = [
      ["s", "S", "Speaking", () => this.#decide("speaking")],
      ["n", "N", "Silent", () => this.#decide("silent")],
      ["m", "M", "Inaudible", () => this.#decide("inaudible")],
      ["x", "X", "Ignore", () => this.#decide("ignore")],
      ["Enter", "Enter", "Leave as it is", () => this.#decide(null)],
      ["ArrowRight", "→", "Later", () => this.#move(1)],
      ["ArrowLeft", "←", "Back", () => this.#move(-1)],
      ["z", "Z", "Undo", () => this.#undo()],
      ["Shift+z", "Shift+Z", "Redo", () => this.#redo()],
    ];
    // A dispute that is left as it is would leave a hole in the reference layer.
    const offered = commands.filter(([key]) => key !== "Enter" || queue.entries[0]?.reason !== "annotators");
    for (const [key, shown, title, run] of offered) {
      const onclick = (/** @type {MouseEvent} */ { detail }) => {
        this.#root.focus();
        // The second click of a double click would decide a stretch that nobody has seen.
        if (detail < 2 || key.startsWith("Arrow")) run();
      };
      const button = make("button", { onclick }, title, make("kbd", {}, shown));
      find(this.#root, "keys", HTMLElement).append(button);
      if (key !== "ArrowLeft" && !key.endsWith("z")) this.#needingAnEntry.push(button);
    }
    const pressed = (/** @type {KeyboardEvent} */ event) => {
      const target = /** @type {Element} */ (event.composedPath()[0]);
      const key = chord(event).replace(/^Ctrl\+(?=.*z$)/, "");
      const command = offered.find(([wanted]) => wanted === key);
      const taken =
        target.closest("input, textarea, [role=slider]") || (key === "Enter" && target.closest("button, a"));
      if (!command || taken || event.repeat) return;
      event.preventDefault();
      command[3]();
    };
    addEventListener("keydown", pressed, options);
    outbox.addEventListener("change", () => this.#showSaving(), options);
    outbox.addEventListener("answer", (event) => this.#answered(/** @type {CustomEvent} */ (event)), options);
    parent.append(this.#root);
    this.#root.focus();
    this.#show();
    this.#showSaving();
  }

  close() {
    this.#over.abort();
    this.#viewer?.close();
    this.#root.remove();
  }

  /** @param {Label | null} label */
  #decide(label) {
    const entry = this.queue.entries[this.#index];
    if (!entry) return;
    if (!this.#viewer?.showing)
      return this.#warn("Nothing was decided, because this stretch is not shown yet.");
    const { video, track, start, stop, labels: shown } = entry;
    const { methods } = this.queue;
    this.#warn("");
    this.#undone = [];
    this.#given.set(this.#index, label);
    this.#decided.set(
      this.#index,
      this.#outbox.add(video, { type: "review", track, start, stop, label, methods, shown }),
    );
    this.#move(1);
  }

  #undo() {
    const last = [...this.#decided].at(-1);
    if (!last) return;
    const [index, target] = last;
    this.#outbox.add(this.queue.entries[index].video, { type: "undo", target });
    this.#decided.delete(index);
    this.#undone.push(last);
    this.#index = index;
    this.#show();
  }

  #redo() {
    const [index, target] = this.#undone.pop() ?? [];
    if (index === undefined || target === undefined) return;
    this.#outbox.add(this.queue.entries[index].video, { type: "redo", target });
    this.#decided.set(index, target);
    this.#index = index;
    this.#move(1);
  }

  /** To the nearest stretch that is still undecided. @param {1 | -1} way */
  #move(way) {
    let index = this.#index + way;
    while (this.#decided.has(index) || this.#resolved(index)) index += way;
    if (index < 0 || index > this.queue.entries.length) return;
    this.#index = index;
    this.#show();
  }

  /** Return whether decisions made here have silenced all who spoke over this stretch. @param {number} index */
  #resolved(index) {
    const { entries } = this.queue;
    if (entries[index]?.reason !== "overlap") return false;
    const { start, stop, others } = entries[index];
    const silenced = [...this.#decided.keys()]
      .filter((place) => (this.#given.get(place) ?? "speaking") !== "speaking")
      .map((place) => entries[place])
      .filter((entry) => entry.start <= start && stop <= entry.stop);
    return others.every((other) => silenced.some((entry) => entry.track === other.track));
  }

  #show() {
    const { entries, colours } = this.queue;
    const entry = entries[this.#index];
    const say = (/** @type {string} */ id, /** @type {string} */ text) =>
      write(find(this.#root, id, HTMLElement), text);
    const link = find(this.#root, "open", HTMLAnchorElement);
    if (this.#viewer?.scene.video !== entry?.video) {
      this.#viewer?.close();
      this.#viewer = null;
    }
    this.#showReadiness();
    link.hidden = !entry;
    for (const button of this.#needingAnEntry) button.disabled = !entry;
    say("count", entry ? `${this.#index + 1} of ${entries.length}` : "Nothing more to review.");
    say("reason", entry ? REASONS[entry.reason] : `${this.#decided.size} decided.`);
    const labelled =
      entry && entry.truth >= 0 ? `Labelled ${entry.truth ? "speaking" : "silent"}` : "Unlabelled";
    say("place", entry ? `${entry.who} · ${labelled} · ${entry.name}, face ${entry.face}` : "");
    if (!entry) return;
    const { video, track, face, start, stop } = entry;
    link.href = `/label?video=${video}&face=${face}&frame=${start}`;
    /** @type {(title: string, labels: Segment[]) => Row} */
    const labelsRow = (title, labels) => ({
      title,
      bands: labels.map(([a, b, word]) => [a, b, colours[word], word]),
      curve: [],
      line: null,
    });
    /** @type {Row[]} */
    const rows = [
      { title: "To decide", bands: [[start, stop, "#888888"]], curve: [], line: null },
      labelsRow("Labels", entry.labels),
      ...entry.rows,
      ...entry.others.map((other) => labelsRow(other.who, other.labels)),
    ];
    const scene = {
      video,
      track,
      start: entry.from,
      stop: entry.to,
      rows,
      autoplay: true,
      marks: null,
      mouth: null,
    };
    if (this.#viewer) return this.#viewer.show({ ...scene, focus: [start, stop] });
    this.#viewer = new Viewer(find(this.#root, "stage", HTMLElement), { ...scene, focus: [start, stop] });
    this.#viewer.addEventListener("change", () => this.#showReadiness());
  }

  /** The keys that decide are dimmed until the stretch is on screen. */
  #showReadiness() {
    this.#root.dataset.showing = String(Boolean(this.#viewer?.showing));
  }

  #showSaving() {
    const { state, text } = saveState(this.#outbox);
    const line = find(this.#root, "saved", HTMLElement);
    line.dataset.state = state;
    write(line, text);
  }

  /** @param {CustomEvent<{edit: Edit, saved: boolean, message: string}>} event */
  #answered({ detail: { edit, saved, message } }) {
    if (saved) return;
    for (const [index, key] of this.#decided) if (key === edit.key) this.#decided.delete(index);
    this.#warn(`Not stored: ${message}`);
    this.#show();
  }

  /** @param {string} text */
  #warn(text) {
    write(find(this.#root, "refusal", HTMLElement), text);
  }
}

/** The edits that no later one has undone. @param {Edit[]} edits */
function standing(edits) {
  const steps = new Map(edits.flatMap((edit) => ("target" in edit ? [[edit.target, edit.type]] : [])));
  return edits.filter((edit) => steps.get(edit.key) !== "undo");
}

/** @param {Edit} edit @param {Entry} entry */
function decides(edit, { track, start, stop }) {
  return edit.type === "review" && edit.track === track && edit.start === start && edit.stop === stop;
}
