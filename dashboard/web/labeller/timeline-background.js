// The timeline's slow parts: ruler, waveform and score curves. They have canvases of their own, and are
// drawn only when what they show has changed, so that a key press repaints labels alone.

import { timeText } from "../core/clock.js";
import { clearedCanvas, find, changeDetector } from "../core/dom.js";

/** @import { Session } from "./session.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

export const RULER = 18;
export const WAVE = 42;

const TICK_SECONDS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

/**
 * Set the colour and opacity with which the pen fills and strokes.
 * @param {Pen} pen @param {number} alpha @param {string} colour
 */
export function setInk(pen, alpha, colour) {
  pen.fillStyle = pen.strokeStyle = colour;
  pen.globalAlpha = alpha;
}

/** The parts of the timeline that do not change with each key. */
export class TimelineBackground {
  #session;
  #timeline;
  #canvases;
  #changed = { backdrop: changeDetector(), scores: changeDetector() };

  /** @param {ParentNode} root @param {Session} session @param {Timeline} timeline */
  constructor(root, session, timeline) {
    this.#session = session;
    this.#timeline = timeline;
    const canvas = (/** @type {string} */ id) => find(root, id, HTMLCanvasElement);
    this.#canvases = { backdrop: canvas("backdrop"), scores: canvas("scores") };
  }

  /**
   * Draw each part whose content has changed, in the text's colour `ink`.
   * @param {string} ink @param {number} height
   */
  draw(ink, height) {
    const { view, player, suggestions, ready } = this.#session;
    const { width, rows } = this.#timeline;
    const inView = [ready, ink, width, devicePixelRatio, player.clock, height, view.start, view.span];
    if (this.#changed.backdrop(...inView)) {
      const { pen } = clearedCanvas(this.#canvases.backdrop);
      pen.font = "11px sans-serif";
      if (ready) this.#drawRuler(pen, ink, height);
      if (ready) this.#drawWaveform(pen, ink);
    }
    if (
      this.#changed.scores(
        ...inView,
        suggestions.offers,
        rows.map((lane) => `${lane.id} ${lane.tracks.length}`).join(),
      )
    )
      this.#drawScores(ink);
  }

  /** @param {Pen} pen @param {string} ink @param {number} height */
  #drawRuler(pen, ink, height) {
    const { view } = this.#session;
    const { width } = this.#timeline;
    const tick = TICK_SECONDS.find((seconds) => (seconds / view.span) * width > 70) ?? 7200;
    setInk(pen, 0.65, ink);
    for (let count = Math.ceil(view.start / tick); count * tick < view.start + view.span; count++) {
      const x = Math.round(((count * tick - view.start) / view.span) * width);
      pen.fillRect(x, 3, 1, RULER - 3);
      pen.fillText(timeText(count * tick, tick < 0.1 ? 2 : tick < 1 ? 1 : 0), x + 4, 12);
    }
    const [first, stop] = view.frames;
    setInk(pen, 0.1, ink);
    if (stop - first < width / 8) {
      for (let frame = first; frame < stop; frame++)
        pen.fillRect(Math.round(this.#timeline.x(frame)), RULER, 1, height);
    }
  }

  /** @param {Pen} pen @param {string} ink */
  #drawWaveform(pen, ink) {
    const { waveform, settings } = this.#session;
    const timeline = this.#timeline;
    setInk(pen, 0.5, ink);
    if (!waveform.length) return pen.fillText("No sound", 6, RULER + WAVE / 2 + 4);
    const peaks = Array.from({ length: timeline.width }, (_, x) => {
      const from = Math.floor(timeline.seconds(x) * settings.waveformRate);
      const to = Math.min(
        Math.max(timeline.seconds(x + 1) * settings.waveformRate, from + 1),
        waveform.length,
      );
      let peak = 0;
      for (let index = from; index < to; index++) if (waveform[index] > peak) peak = waveform[index];
      return peak;
    });
    const gain = (WAVE / 2 - 2) / Math.max(80, ...peaks);
    peaks.forEach((peak, x) =>
      pen.fillRect(x, RULER + WAVE / 2 - Math.round(peak * gain), 1, 2 * Math.round(peak * gain) + 1),
    );
  }

  /** Where a pixel holds several frames, their mean. @param {string} ink */
  #drawScores(ink) {
    const { suggestions, view } = this.#session;
    const timeline = this.#timeline;
    const { pen } = clearedCanvas(this.#canvases.scores);
    const [first, stop] = view.frames;
    const every = Math.ceil((stop - first) / timeline.width);
    pen.beginPath();
    const { rows, laneHeight } = timeline;
    const margin = Math.round(laneHeight / 7);
    rows.forEach((lane, row) => {
      const bottom = RULER + WAVE + (row + 1) * laneHeight - margin;
      for (const { start, scores } of lane.tracks.flatMap(({ id }) => suggestions.offers.get(id) ?? [])) {
        let joined = false;
        for (
          let frame = Math.max(first, start);
          frame < Math.min(stop, start + scores.length);
          frame += every
        ) {
          const known = scores.subarray(frame - start, frame - start + every).filter((score) => score < 255);
          const mean = known.reduce((sum, score) => sum + score, 0) / known.length / 254;
          const x = (timeline.x(frame) + timeline.x(frame + every)) / 2;
          if (known.length) pen[joined ? "lineTo" : "moveTo"](x, bottom - mean * (laneHeight - 2 * margin));
          joined = known.length > 0;
        }
      }
    });
    setInk(pen, 0.7, ink);
    pen.stroke();
  }
}
