// One video's lanes: the server's last answer, with this browser's unconfirmed edits drawn over it.

import { Refusal, get } from "../core/api.js";
import { afterEdit, patched, savedPreview } from "./preview.js";
import { lanesOf } from "./lanes.js";
import { OFF_SCREEN } from "../core/types.js";

/** @import { Outbox } from "../core/outbox.js" */
/** @import { Preview } from "./preview.js" */
/** @import { Edit, Lane, State, Track, VideoFacts } from "../core/types.js" */

const POLL_MS = 1000;
/** @type {Track} */
const EMPTY_OFF_SCREEN = {
  id: OFF_SCREEN,
  number: 0,
  kind: "off-screen",
  speaker: null,
  person: 0,
  confidence: null,
  splitFrom: null,
  present: [],
  pieces: [],
};

/**
 * One video's lanes, kept up to date. It fires "change" when they do, and "contact" after each attempt to reach
 * the server.
 */
export class Labels extends EventTarget {
  /** One for each person, in order. @type {Lane[]} */
  lanes = [];
  /** The tracks and the history, as they will be once every waiting edit has arrived. */
  preview = savedPreview([], { undo: [], redo: [] });
  /** @type {VideoFacts | null} */
  video = null;
  playable = false;
  /** @type {string | null} */
  problem = null;
  /** Why the server's last answer is no good, if it is not. @type {unknown} */
  failure = null;

  /** @type {Map<number, Lane>} */
  #laneOfTrack = new Map();
  #confirmed = this.preview;
  #done = false;
  /** @type {number | null} */
  #revision = null;
  /** An edit stays here until an answer that was asked for after it left the outbox. @type {Map<string, Edit>} */
  #unconfirmed = new Map();
  /** What `preview` was made of. @type {{base: Preview, count: number}} */
  #drawn = { base: this.preview, count: 0 };
  #asking = Promise.resolve();
  /** The request that waits for the one under way. @type {Promise<void> | null} */
  #queued = null;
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

  /** Return the tracks in order, with the off-screen one last. */
  get tracks() {
    return this.preview.tracks;
  }

  /** Return the lane that has the track with this id, if any has. @param {number | null} track */
  laneOf(track) {
    return track === null ? undefined : this.#laneOfTrack.get(track);
  }

  /** Return whether this annotator has marked the video done. */
  get done() {
    return [...this.#unconfirmed.values()].findLast((edit) => edit.type === "done")?.done ?? this.#done;
  }

  /** Return whether the server was away at the last attempt to read or to save. */
  get offline() {
    return Boolean(this.#outbox.trouble?.offline || (this.failure && !(this.failure instanceof Refusal)));
  }

  /** Ask the server what has changed, after any request under way, whose answer may be out of date. */
  refresh() {
    this.#queued ??= this.#asking.then(() => {
      this.#queued = null;
      this.#asking = this.#ask();
      return this.#asking;
    });
    return this.#queued;
  }

  async #ask() {
    if (this.#signal.aborted) return;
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
    if (this.#signal.aborted) return;
    if (state && !this.failure) this.#take(state, sent);
    this.dispatchEvent(new Event("contact"));
  }

  /** @param {State} state @param {string[]} sent */
  #take(state, sent) {
    const news =
      state.revision !== this.#revision || state.playable !== this.playable || state.problem !== this.problem;
    if ("tracks" in state) this.video = state.video;
    if (state.history) {
      const tracks =
        "tracks" in state ? withOffScreenLast(state.tracks) : patched(this.#confirmed.tracks, state.patches);
      this.#confirmed = savedPreview(tracks, state.history);
    }
    ({ revision: this.#revision, playable: this.playable, problem: this.problem, done: this.#done } = state);
    if (sent.length) this.#drawn.count = Infinity;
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
    const base = this.#confirmed;
    const waiting = [...this.#unconfirmed.values()];
    // Edits arrive in order, so the server has every one up to the last that it lists.
    const listed = new Set([...base.undo, ...base.redo].map((step) => step.key));
    const edits = waiting.slice(waiting.findLastIndex((edit) => listed.has(edit.key)) + 1);
    // While the server is away edits pile up, so draw only the new ones over the last result.
    const resumes = this.#drawn.base === base && this.#drawn.count <= edits.length;
    this.preview = resumes
      ? edits.slice(this.#drawn.count).reduce(afterEdit, this.preview)
      : edits.reduce(afterEdit, base);
    this.#drawn = { base, count: edits.length };
    this.lanes = lanesOf(this.tracks, this.lanes);
    this.#laneOfTrack.clear();
    for (const lane of this.lanes) for (const { id } of lane.tracks) this.#laneOfTrack.set(id, lane);
    this.dispatchEvent(new Event("change"));
  }
}

/** @param {Track[]} tracks */
function withOffScreenLast(tracks) {
  const offScreen = tracks.find((track) => track.id === OFF_SCREEN) ?? EMPTY_OFF_SCREEN;
  return [...tracks.filter((track) => track !== offScreen), offScreen];
}
