// The timeline's slow parts: ruler, waveform, score curves and overview. Each has a canvas of its own and is
// drawn only when what it shows has changed, so that a key press repaints labels alone.

import { timeText } from "../core/clock.js";
import { clearedCanvas, find, changeDetector } from "../core/dom.js";
import { thinned } from "../core/ranges.js";

/** @import { Session } from "./session.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

export const RULER = 18;
export const WAVE = 42;
export const LANE = 46;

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
  #changed = { backdrop: changeDetector(), scores: changeDetector(), overview: changeDetector() };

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
    const { view, player, lane, suggestions, ready } = this.#session;
    const { width, rows } = this.#timeline;
    const frame = [ready, ink, width, devicePixelRatio, player.clock];
    const inView = [...frame, height, view.start, view.span];
    if (this.#changed.backdrop(...inView)) {
      const { pen } = clearedCanvas(this.#canvases.backdrop);
      pen.font = "11px sans-serif";
      if (ready) this.#drawRuler(pen, ink, height);
      if (ready) this.#drawWaveform(pen, ink);
    }
    if (this.#changed.scores(...inView, suggestions.offers, rows.map(({ id }) => id).join()))
      this.#drawScores(ink);
    if (this.#changed.overview(...frame, lane?.segments, lane?.present)) this.#drawOverview(ink);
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
    timeline.rows.forEach((lane, row) => {
      const offer = suggestions.offers.get(lane.id);
      let joined = false;
      for (let frame = first; offer && frame < stop; frame += every) {
        const [from, to] = [frame, frame + every].map((edge) => Math.max(edge - offer.start, 0));
        const scores = offer.scores.subarray(from, to).filter((score) => score < 255);
        const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length / 254;
        const x = (timeline.x(frame) + timeline.x(frame + every)) / 2;
        if (scores.length)
          pen[joined ? "lineTo" : "moveTo"](x, RULER + WAVE + (row + 1) * LANE - 7 - mean * (LANE - 14));
        joined = scores.length > 0;
      }
    });
    setInk(pen, 0.7, ink);
    pen.stroke();
  }

  /** @param {string} ink */
  #drawOverview(ink) {
    const { lane, player, settings, ready } = this.#session;
    const { edges, duration, frames } = player.clock;
    const { pen, width, height } = clearedCanvas(this.#timeline.overview);
    if (!ready) return;
    const x = (/** @type {number} */ edge) => Math.round((edges[Math.min(edge, frames)] / duration) * width);
    setInk(pen, 0.12, ink);
    for (const [start, stop] of lane?.present ?? []) pen.fillRect(x(start), 0, x(stop) - x(start), height);
    pen.globalAlpha = 1;
    for (const [start, stop, label] of thinned(lane?.segments ?? [], (edge) => x(edge) / 2)) {
      pen.fillStyle = settings.colours[label];
      pen.fillRect(x(start), 3, Math.max(x(stop) - x(start), 1), height - 6);
    }
  }
}
