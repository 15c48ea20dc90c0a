// One video's lanes: the server's last answer, with this browser's unconfirmed edits drawn over it.

import { Refusal, get } from "./api.js";
import { at, replaced, uncovered } from "./ranges.js";
import { OFF_SCREEN } from "./types.js";

/** @import { Outbox } from "./outbox.js" */
/** @import { Edit, Lane, Segment, State, VideoFacts } from "./types.js" */

const POLL_MS = 1000;
/** @type {Lane} */
const EMPTY_OFF_SCREEN = {
  id: OFF_SCREEN,
  number: 0,
  kind: "off-screen",
  speaker: null,
  present: [],
  segments: [],
};

/** Fires "change" when the lanes do, and "contact" after each attempt to reach the server. */
export class Labels extends EventTarget {
  /** In order, with the off-screen lane last. @type {Lane[]} */
  lanes = [];
  /** @type {VideoFacts | null} */
  video = null;
  playable = false;
  /** Whether this annotator has marked it done. */
  done = false;
  /** @type {string | null} */
  problem = null;
  /** Why the server's last answer is no good, if it is not. @type {unknown} */
  failure = null;

  /** @type {Lane[]} */
  #confirmed = [];
  /** @type {number | null} */
  #revision = null;
  /** An edit stays here until an answer that was asked for after it left the outbox. @type {Map<string, Edit>} */
  #unconfirmed = new Map();
  /** @type {{base: Lane[], keys: string[], lanes: Lane[]}} */
  #drawn = { base: [], keys: [], lanes: [] };
  #refreshing = false;
  #again = false;
  #id;
  #project;
  #outbox;
  #signal;

  /** @param {number} id @param {string} project @param {Outbox} outbox @param {AbortSignal} signal */
  constructor(id, project, outbox, signal) {
    super();
    this.#id = id;
    this.#project = project;
    this.#outbox = outbox;
    this.#signal = signal;
    outbox.addEventListener("change", () => this.#readOutbox(), { signal });
    const timer = setInterval(() => document.hidden || this.refresh(), POLL_MS);
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    signal.addEventListener("abort", () => clearInterval(timer));
    this.#readOutbox();
    void this.refresh();
  }

  async refresh() {
    this.#again = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    while (this.#again && !this.#signal.aborted) {
      this.#again = false;
      const sent = this.#sent();
      /** @type {State | null} */
      let state = null;
      try {
        state = await get(`videos/${this.#id}${this.#revision === null ? "" : `?since=${this.#revision}`}`);
        this.failure =
          state?.project === this.#project
            ? null
            : new Refusal("Another project is now open at this address. Reload the page.", 409);
      } catch (error) {
        this.failure = error;
      }
      if (this.#signal.aborted) break;
      if (state && !this.failure) this.#take(state, sent);
      this.dispatchEvent(new Event("contact"));
    }
    this.#refreshing = false;
  }

  /** @param {State} state @param {string[]} sent */
  #take(state, sent) {
    const news =
      state.revision !== this.#revision || state.playable !== this.playable || state.problem !== this.problem;
    if ("lanes" in state) {
      this.video = state.video;
      const unseen = state.lanes.find((lane) => lane.id === OFF_SCREEN) ?? EMPTY_OFF_SCREEN;
      this.#confirmed = [...state.lanes.filter((lane) => lane !== unseen), unseen];
    } else {
      for (const { track, start, stop, segments } of state.patches) {
        this.#confirmed = relabelled(this.#confirmed, track, (old) => replaced(old, start, stop, segments));
      }
    }
    ({ revision: this.#revision, playable: this.playable, problem: this.problem, done: this.done } = state);
    sent.forEach((key) => this.#unconfirmed.delete(key));
    if (news || sent.length) this.#overlay();
  }

  #sent() {
    const waiting = new Set(this.#outbox.keys());
    return [...this.#unconfirmed.keys()].filter((key) => !waiting.has(key));
  }

  #readOutbox() {
    const known = this.#unconfirmed.size;
    for (const key of this.#outbox.keys()) {
      const edit = this.#unconfirmed.has(key) ? null : this.#outbox.edit(key);
      if (edit?.video === this.#id) this.#unconfirmed.set(key, edit);
    }
    if (this.#unconfirmed.size > known) this.#overlay();
    if (this.#sent().length) void this.refresh();
  }

  #overlay() {
    // While the server is away edits pile up, so draw only the new ones over the last result.
    const edits = standing([...this.#unconfirmed.values()]);
    const { base, keys, lanes } = this.#drawn;
    const resumes = base === this.#confirmed && keys.every((key, index) => key === edits[index]?.key);
    this.lanes = edits.slice(resumes ? keys.length : 0).reduce(preview, resumes ? lanes : this.#confirmed);
    this.#drawn = { base: this.#confirmed, keys: edits.map((edit) => edit.key), lanes: this.lanes };
    this.dispatchEvent(new Event("change"));
  }
}

/** The edits that are left when undo and redo have had their way. @param {Edit[]} edits */
function standing(edits) {
  /** @type {Edit[]} */
  const done = [];
  /** @type {Edit[]} */
  const undone = [];
  for (const edit of edits) {
    if (edit.type === "undo") undone.push(...done.splice(-1));
    else if (edit.type === "redo") done.push(...undone.splice(-1));
    else {
      done.push(edit);
      undone.length = 0;
    }
  }
  return done;
}

/** Edits to boxes and tracks show only once the server has made them. @param {Lane[]} lanes @param {Edit} edit @returns {Lane[]} */
function preview(lanes, edit) {
  if (edit.type === "speaker")
    return lanes.map((lane) => (lane.id === edit.track ? { ...lane, speaker: edit.name } : lane));
  if (edit.type === "split-segment") {
    return relabelled(lanes, edit.track, (old) =>
      at(old, edit.frame) ? replaced(old, edit.frame, edit.frame, []) : old,
    );
  }
  if (edit.type !== "paint") return lanes;
  return relabelled(lanes, edit.track, (old) => {
    if (edit.keep)
      return old.concat(uncovered(/** @type {Segment[]} */ (edit.strokes), old)).sort((a, b) => a[0] - b[0]);
    return edit.strokes.reduce(
      (list, [start, stop, label]) => replaced(list, start, stop, label ? [[start, stop, label]] : []),
      old,
    );
  });
}

/** @param {Lane[]} lanes @param {number} track @param {(old: Segment[]) => Segment[]} change */
function relabelled(lanes, track, change) {
  return lanes.map((lane) => (lane.id === track ? { ...lane, segments: change(lane.segments) } : lane));
}
