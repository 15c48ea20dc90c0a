// A video element that knows exactly which frame it shows.
//
// Seeks aim at the middle of a frame's interval, and a frame counts as shown only when the browser says that it
// has presented it: `currentTime` and "seeked" both run ahead of the picture.

import { Clock, clamp } from "./clock.js";

/** @import { Range } from "./types.js" */

export const SPEEDS = [0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3];
const SILENT_SEEK_MS = 120;
const OVERDUE_MS = 700;

/**
 * A video element that is driven by frame numbers. It fires "frame" when the picture changes, "jump" before a
 * seek, "change" when its state does, "loaded" when it holds more of the video, and "refused" when the playhead
 * cannot go where it was sent.
 */
export class Player extends EventTarget {
  clock = new Clock(Float64Array.of(0, 1));
  /** The frame on screen; -1 before the first. */
  shown = -1;
  /** Where the playhead is. It leads `shown` during a seek, so that quick keys all count. */
  position = 0;
  /** @type {Range | null} */
  loop = null;
  /** @type {number | null} */
  #sought = null;
  /** Whether it needs the server for what it has not loaded yet. */
  streamed = false;
  /** Whether the picture that is sought has been slow to come. */
  overdue = false;
  #timer = 0;
  #patience = 0;
  #offline = false;

  /** @param {HTMLVideoElement} element @param {AbortSignal} signal */
  constructor(element, signal) {
    super();
    this.element = element;
    let callback = 0;
    /** @type {VideoFrameRequestCallback} */
    const presented = (_now, { mediaTime }) => {
      callback = element.requestVideoFrameCallback(presented);
      this.#presented(this.clock.frameStamped(mediaTime));
    };
    callback = element.requestVideoFrameCallback(presented);
    const on = (/** @type {string} */ type, /** @type {() => void} */ listener) =>
      element.addEventListener(type, listener, { signal });
    on("loadeddata", () => this.#seekNow());
    // A seek that lands on the picture already shown may present nothing.
    on("seeked", () => {
      clearTimeout(this.#timer);
      if (this.#sought !== null) this.#timer = setTimeout(() => this.#landed(), SILENT_SEEK_MS);
      // The picture may have been presented already, and only now can it be copied to a canvas.
      this.dispatchEvent(new Event("frame"));
    });
    on("ended", () => this.#reachedEnd());
    for (const type of ["play", "pause", "ratechange", "error"])
      on(type, () => this.dispatchEvent(new Event("change")));
    for (const type of ["progress", "loadeddata"]) on(type, () => this.dispatchEvent(new Event("loaded")));
    signal.addEventListener("abort", () => {
      for (const timer of [this.#timer, this.#patience]) clearTimeout(timer);
      URL.revokeObjectURL(element.src);
      element.cancelVideoFrameCallback(callback);
      element.removeAttribute("src");
      element.load();
    });
  }

  /**
   * Load a playback copy. This also swaps in a longer copy of the same video, keeping the place.
   * @param {Blob | string} source @param {Clock} clock
   */
  load(source, clock) {
    const resume = this.playing && !this.element.error;
    this.clock = clock;
    this.position = Math.min(this.position, clock.frames - 1);
    this.streamed = typeof source === "string";
    this.#await();
    URL.revokeObjectURL(this.element.src);
    this.element.src = typeof source === "string" ? source : URL.createObjectURL(source);
    if (resume) this.#start();
  }

  /** Say whether the video is playing. */
  get playing() {
    return !this.element.paused;
  }

  /**
   * Return whether the picture at the playhead is neither on screen nor about to be. Keys must then label nothing.
   */
  get stuck() {
    const doubtful = this.#offline || this.element.error !== null;
    return this.broken || this.shown < 0 || (this.#behind && (doubtful || this.#outOfReach));
  }

  get #behind() {
    return this.streamed && this.position !== this.shown;
  }

  get #outOfReach() {
    return this.overdue || !this.holds(this.position);
  }

  /**
   * Return whether it must be loaded again to show any other frame. Firefox goes on after a network error;
   * Chromium does not.
   */
  get broken() {
    const { error } = this.element;
    return error !== null && (error.code !== MediaError.MEDIA_ERR_NETWORK || this.overdue);
  }

  /** Return the ranges that can be shown without the server, in seconds. @returns {Range[]} */
  get loaded() {
    const { buffered } = this.element;
    if (this.broken) return [];
    if (!this.streamed) return [[0, this.clock.duration]];
    return Array.from({ length: buffered.length }, (_, index) => [
      buffered.start(index),
      buffered.end(index),
    ]);
  }

  /** Say whether this frame can be shown without the server. @param {number} frame */
  holds(frame) {
    const seconds = this.clock.middle(frame);
    return this.loaded.some(([start, end]) => start <= seconds && seconds <= end);
  }

  /**
   * Note whether the server is away. While it is, the playhead stays within what is loaded.
   * @param {boolean} offline
   */
  setOffline(offline) {
    this.#offline = offline;
    if (!offline || this.shown < 0 || !this.#behind || !this.#outOfReach) return;
    this.position = this.shown;
    this.overdue = false;
    this.#seekNow();
    for (const type of ["refused", "change"]) this.dispatchEvent(new Event(type));
  }

  /** Return whether drawing the element gives the picture of `shown`. */
  get settled() {
    const { seeking, readyState, currentTime, HAVE_CURRENT_DATA } = this.element;
    return (
      !seeking &&
      readyState >= HAVE_CURRENT_DATA &&
      (this.playing || this.clock.frameAt(currentTime) === this.shown)
    );
  }

  /** Return the speed of playing, where 1 is real time. */
  get speed() {
    return this.element.playbackRate;
  }

  set speed(rate) {
    this.element.defaultPlaybackRate = this.element.playbackRate = rate;
  }

  /** Go this many places up the list of `SPEEDS`, or down if it is negative. @param {number} notches */
  changeSpeed(notches) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + notches, 0, SPEEDS.length - 1)];
  }

  /** Move the playhead to a frame. The picture follows once the browser has it. @param {number} frame */
  seek(frame) {
    const wanted = clamp(frame, 0, this.clock.frames - 1);
    if (this.#offline && !this.holds(wanted)) return void this.dispatchEvent(new Event("refused"));
    if (this.playing) this.dispatchEvent(new Event("jump"));
    // Seeks take turns, so that scrubbing shows pictures, but one that waits for the network is given up.
    const free =
      this.#sought === null ? this.playing || wanted !== this.shown : this.#behind && this.#outOfReach;
    this.position = wanted;
    if (free) this.#seekNow();
    this.dispatchEvent(new Event("change"));
  }

  /** Pause, and move the playhead by this many frames. @param {number} frames */
  step(frames) {
    const from = this.position;
    this.pause();
    this.seek(from + frames);
  }

  /** Move the playhead by this many seconds, and by at least one frame. @param {number} seconds */
  skip(seconds) {
    const frame = this.clock.frameAt(this.clock.middle(this.position) + seconds);
    this.seek(frame === this.position ? frame + Math.sign(seconds) : frame);
  }

  /** Play from the playhead, or from the start of the loop or the video if it is at the end or outside. */
  play() {
    const [start, stop] = this.loop ?? [0, this.clock.frames];
    if (this.position < start || this.position >= stop - 1) this.seek(start);
    this.#start();
  }

  /** Pause on the frame at the playhead. */
  pause() {
    if (!this.playing) return;
    this.element.pause();
    // The browser may already have queued the next picture.
    if (this.#sought === null) this.#seekNow();
  }

  #start() {
    this.element.play().catch(() => this.dispatchEvent(new Event("change")));
  }

  #await() {
    this.#sought = this.position;
    clearTimeout(this.#timer);
    clearTimeout(this.#patience);
    this.#patience = setTimeout(() => {
      this.overdue = this.#sought !== null;
      if (this.overdue) this.dispatchEvent(new Event("change"));
    }, OVERDUE_MS);
  }

  #seekNow() {
    if (!this.element.readyState) return;
    this.#await();
    // The browser skips a seek to the time it is at, so a second try aims a little beside the first.
    const middle = this.clock.middle(this.position);
    const again = Math.abs(this.element.currentTime - middle) < 1e-5;
    this.element.currentTime = again ? (3 * middle + this.clock.edges[this.position + 1]) / 4 : middle;
  }

  #landed() {
    clearTimeout(this.#timer);
    const overtaken = this.#sought !== this.position;
    // A seek just after loading may end with the first picture still the last one reported.
    const missed = !this.playing && this.shown !== this.position && !document.hidden;
    const late = this.overdue;
    this.#sought = null;
    this.overdue = false;
    if (overtaken || missed) this.#seekNow();
    if (late) this.dispatchEvent(new Event("change"));
  }

  /** @param {number} frame */
  #presented(frame) {
    this.shown = frame;
    if (this.#sought !== null) {
      if (frame === this.#sought) this.#landed();
    } else if (this.playing) {
      this.position = frame;
      if (this.loop && frame >= this.loop[1] - 1) this.seek(this.loop[0]);
    } else if (frame !== this.position) {
      this.#seekNow();
    }
    this.dispatchEvent(new Event("frame"));
  }

  #reachedEnd() {
    this.position = this.clock.frames - 1;
    this.#sought = null;
    if (this.loop) this.play();
    else if (this.shown !== this.position) this.#seekNow();
    this.dispatchEvent(new Event("change"));
  }
}
