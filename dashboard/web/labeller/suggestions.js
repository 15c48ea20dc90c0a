// A method's scores for one video, and the segments that it offers.

import { Refusal, explain, waitForJob, get, post } from "../core/api.js";
import { inView } from "./preview.js";
import { inOrder, uncovered } from "../core/ranges.js";

/** @import { Lane, Segment } from "../core/types.js" */
/** @typedef {{start: number, scores: Uint8Array, segments: Segment[]}} Offer Scores run to 254; 255 is none. */

/** What one source suggests for one video. It fires "change" when that, or its status, does. */
export class Suggestions extends EventTarget {
  source = "";
  /** Progress, or why there are none. */
  status = "";
  /** Whether they are on their way. */
  loading = false;
  /** Whether the last attempt ended because the server was away. */
  interrupted = false;
  /** @type {number | null} */
  job = null;
  /** By track. @type {Map<number, Offer>} */
  offers = new Map();
  /** @type {WeakMap<Lane, {offers: Map<number, Offer>, open: Segment[]}>} */
  #open = new WeakMap();
  #attempt = new AbortController();
  #video;
  #signal;

  /** @param {number} video @param {AbortSignal} signal */
  constructor(video, signal) {
    super();
    this.#video = video;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.cancel());
  }

  /**
   * Fetch a source's suggestions, and have the server make them first if it has none.
   * @param {string} source An empty name turns them off. @param {boolean} [afresh] Train again on today's labels.
   */
  async load(source, afresh = false) {
    this.cancel();
    const signal = AbortSignal.any([this.#signal, this.#attempt.signal]);
    if (source !== this.source) this.offers = new Map();
    this.source = source;
    this.interrupted = false;
    this.#tell(source ? "Loading suggestions…" : "", Boolean(source));
    if (!source) return;
    const fetchLanes = () => get(`videos/${this.#video}/suggestions?source=${encodeURIComponent(source)}`);
    try {
      /** @type {{track: number, start: number, scores: string, notice: string, segments: Segment[]}[] | null} */
      let lanes = afresh ? null : await fetchLanes();
      while (!lanes && !signal.aborted) {
        const job = await post(`videos/${this.#video}/suggest`, { source });
        if (!signal.aborted) this.job = job;
        await waitForJob(job, (progress) => this.#tell(progress, true), signal);
        lanes = await fetchLanes();
      }
      if (signal.aborted || !lanes) return;
      this.offers = new Map(
        lanes.map((lane) => [
          lane.track,
          { ...lane, scores: Uint8Array.from(atob(lane.scores), (c) => c.charCodeAt(0)) },
        ]),
      );
      this.job = null;
      this.#tell(lanes[0]?.notice ?? "");
    } catch (error) {
      if (signal.aborted) return;
      this.job = null;
      this.interrupted = !(error instanceof Refusal);
      this.#tell(explain(error));
    }
  }

  /** Give up loading. Nobody will look at the result, so free the processor. */
  cancel() {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    if (this.job !== null) post(`jobs/${this.job}/cancel`).catch(() => {});
    this.job = null;
  }

  /** Return what is offered where the person is in view and has no label. @param {Lane} lane */
  openOn(lane) {
    const { offers } = this;
    let known = this.#open.get(lane);
    if (known?.offers !== offers) {
      const offered = lane.tracks.flatMap((track) => inView(track, offers.get(track.id)?.segments ?? []));
      this.#open.set(lane, (known = { offers, open: uncovered(inOrder(offered), lane.segments) }));
    }
    return known.open;
  }

  /** @param {string} status */
  #tell(status, loading = false) {
    this.loading = loading;
    this.status = status;
    this.dispatchEvent(new Event("change"));
  }
}
