// The range of time that the timeline shows.

import { clamp } from "../core/clock.js";

/** @import { Player } from "../core/player.js" */

const FIRST_SECONDS = 30;
const FEWEST_FRAMES = 8;

/** The seconds from `start` to `start + span`, which the timeline shows. */
export class Viewport {
  start = 0;
  /** In seconds; it may be more than the video has. */
  #wanted = FIRST_SECONDS;
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  /** Return how many seconds are in view. */
  get span() {
    const { duration, frames } = this.#player.clock;
    return Math.min(Math.max(this.#wanted, (FEWEST_FRAMES * duration) / frames), duration);
  }

  /** Return the frames in view. @returns {[number, number]} */
  get frames() {
    const { clock } = this.#player;
    return [clock.frameAt(this.start), clock.frameAt(this.start + this.span) + 1];
  }

  /** Start the view at this time, or as near to it as the video allows. @param {number} start */
  panTo(start) {
    this.start = clamp(start, 0, this.#player.clock.duration - this.span);
  }

  /**
   * Show less of the video, or more.
   * @param {number} factor Above 1 zooms in. @param {number} anchor The time that stays in its place.
   */
  zoom(factor, anchor) {
    const place = clamp((anchor - this.start) / this.span, 0, 1);
    this.#wanted = this.span / factor;
    this.panTo(anchor - place * this.span);
  }

  /** Turn the page if this time is out of view, or close to the end. @param {number} seconds */
  reveal(seconds) {
    const place = (seconds - this.start) / this.span;
    if (place < 0) this.panTo(seconds - (place > -0.1 ? 0.8 : 0.2) * this.span);
    else if (place > 0.95) this.panTo(seconds - 0.2 * this.span);
  }
}
