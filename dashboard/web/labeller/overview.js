// The strip under the timeline: the whole video, with a line for each person.

import { clamp } from "../core/clock.js";
import { changeDetector, clearedCanvas } from "../core/dom.js";
import { thinned } from "../core/ranges.js";

/** @import { Session } from "./session.js" */
/** @import { Lane } from "../core/types.js" */

const MOST_LINES = 18;

/** It draws only the lines that have changed. Beyond `MOST_LINES` people, several share a line. */
export class Overview {
  #reshaped = changeDetector();
  /** @type {ReturnType<typeof changeDetector>[]} */
  #lines = [];
  #session;

  /** @param {HTMLCanvasElement} canvas @param {Session} session */
  constructor(canvas, session) {
    this.canvas = canvas;
    this.#session = session;
  }

  /** @param {string} ink The text's colour. @param {number} width */
  draw(ink, width) {
    const { lanes, lane: chosen, player, ready } = this.#session;
    const count = clamp(lanes.length, 1, MOST_LINES);
    const height = Math.max(Math.floor((count > 4 ? 36 : 18) / count), 2);
    if (this.#reshaped(ready, ink, width, devicePixelRatio, player.clock, lanes.length)) {
      this.canvas.style.height = `${count * height}px`;
      clearedCanvas(this.canvas);
      this.#lines = Array.from({ length: ready ? count : 0 }, changeDetector);
    }
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.#lines.forEach((changed, line) => {
      const sharing = lanes.filter((_, index) => index % count === line);
      const isChosen = sharing.some((lane) => lane === chosen);
      if (!changed(isChosen, ...sharing)) return;
      pen.clearRect(0, line * height, width, height);
      pen.fillStyle = ink;
      pen.globalAlpha = isChosen ? 0.35 : 0.15;
      for (const [start, stop] of sharing.flatMap((lane) => lane.present))
        pen.fillRect(...this.#bar(start, stop, width, line * height, height));
      pen.globalAlpha = 1;
      for (const lane of sharing) this.#drawLabels(pen, lane, width, line * height, height);
    });
  }

  /** @param {CanvasRenderingContext2D} pen @param {Lane} lane @param {number} width @param {number} top @param {number} height */
  #drawLabels(pen, lane, width, top, height) {
    const inset = Math.floor(height / 6);
    for (const [start, stop, label] of thinned(lane.segments, (edge) => this.#x(edge, width) / 2)) {
      pen.fillStyle = this.#session.settings.colours[label];
      pen.fillRect(...this.#bar(start, stop, width, top + inset, height - 2 * inset));
    }
  }

  /** @param {number} start @param {number} stop @param {number} width @param {number} top @param {number} height
   * @returns {[number, number, number, number]} */
  #bar(start, stop, width, top, height) {
    const left = this.#x(start, width);
    return [left, top, Math.max(this.#x(stop, width) - left, 1), height];
  }

  /** @param {number} edge @param {number} width */
  #x(edge, width) {
    const { edges, duration, frames } = this.#session.player.clock;
    return Math.round((edges[Math.min(edge, frames)] / duration) * width);
  }
}
