// Drawing the timeline: ruler, waveform, lanes and the overview strip. The work is in proportion to the pixels
// and the segments in view, and playing moves only the playhead.

import { clamp, timeText } from "./clock.js";
import { blank, find, make, write } from "./dom.js";
import { gaps, overlapping } from "./ranges.js";
import { laneTitle } from "./session.js";
import { OFF_SCREEN } from "./types.js";

/** @import { Session } from "./session.js" */
/** @import { Lane } from "./types.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

const RULER = 18;
const WAVE = 42;
const LANE = 46;
const TICK_SECONDS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

export class Timeline {
  /** The lanes drawn, from the top. @type {Lane[]} */
  rows = [];
  width = 1;
  #first = 0;
  #ink = "";
  /** @type {Map<string, HTMLElement>} */
  #heads = new Map();
  /** @type {unknown[]} */
  #overviewOf = [];
  #session;
  #parts;

  /** @param {ParentNode} root @param {Session} session */
  constructor(root, session) {
    this.#session = session;
    this.canvas = find(root, "lanes", HTMLCanvasElement);
    this.overview = find(root, "overview", HTMLCanvasElement);
    const part = (/** @type {string} */ id) => find(root, id, HTMLElement);
    this.#parts = {
      heads: part("heads"),
      playhead: part("playhead"),
      window: part("window"),
      more: part("more"),
    };
    session.addEventListener("change", () => this.#draw());
    session.addEventListener("frame", () => this.#movePlayhead());
  }

  /** @param {number} edge A boundary between frames. */
  x(edge) {
    const { player, view } = this.#session;
    return ((player.clock.edges[Math.min(edge, player.clock.frames)] - view.start) / view.span) * this.width;
  }

  /** @param {number} x */
  seconds(x) {
    return this.#session.view.start + (x / this.width) * this.#session.view.span;
  }

  /** @param {number} y @returns {Lane | undefined} */
  laneAt(y) {
    return this.rows[Math.floor((y - RULER - WAVE) / LANE)];
  }

  #draw() {
    const session = this.#session;
    this.#chooseRows();
    const { pen, width, height } = blank(this.canvas);
    this.width = width;
    this.#ink = getComputedStyle(this.canvas).color;
    if (session.ready) {
      pen.font = "11px sans-serif";
      this.#drawRuler(pen, height);
      this.#drawWaveform(pen);
      this.rows.forEach((lane, row) => this.#drawLane(pen, lane, RULER + WAVE + row * LANE));
      this.#drawSelection(pen, height);
    }
    this.#drawOverview();
    this.#movePlayhead();
  }

  /** As many lanes as fit, always with the chosen one. */
  #chooseRows() {
    const session = this.#session;
    const lanes = session.lanesInView;
    const room = clamp(Math.floor((innerHeight * 0.25) / LANE), 2, 10);
    const chosen = Math.max(
      lanes.findIndex((lane) => lane === session.lane),
      0,
    );
    this.#first = clamp(clamp(this.#first, chosen - room + 1, chosen), 0, Math.max(lanes.length - room, 0));
    this.rows = lanes.slice(this.#first, this.#first + room);
    // The height follows the video's lanes, not those in view, so that the picture keeps its size.
    this.canvas.style.height = `${RULER + WAVE + clamp(session.lanes.length, 1, room) * LANE}px`;
    write(this.#parts.more, lanes.length > room ? `${lanes.length - room} more lanes: ↑ ↓` : "");
    const heads = this.rows.map((lane) => this.#head(lane));
    const { children } = this.#parts.heads;
    if (heads.length !== children.length || heads.some((head, row) => head !== children[row]))
      this.#parts.heads.replaceChildren(...heads);
  }

  /** @param {Lane} lane */
  #head(lane) {
    const session = this.#session;
    const key = `${lane.id} ${lane.present[0]?.[0]} ${lane.speaker} ${session.ready}`;
    let head = this.#heads.get(key);
    if (!head) {
      const pictured = lane.id !== OFF_SCREEN && session.ready;
      const picture = pictured
        ? make("img", { src: `/api/videos/${session.id}/thumbnail?track=${lane.id}`, alt: "" })
        : make("i");
      const names = make("span", {}, make("b", {}, laneTitle(lane)), make("small", {}, lane.speaker ?? ""));
      this.#heads.set(
        key,
        (head = make("div", { className: "head", onclick: () => session.choose(lane.id) }, picture, names)),
      );
    }
    head.classList.toggle("chosen", lane === session.lane);
    return head;
  }

  /** @param {Pen} pen @param {number} alpha @param {string} [colour] */
  #use(pen, alpha, colour = this.#ink) {
    pen.fillStyle = pen.strokeStyle = colour;
    pen.globalAlpha = alpha;
  }

  /** @param {Pen} pen @param {number} height */
  #drawRuler(pen, height) {
    const { view } = this.#session;
    const tick = TICK_SECONDS.find((seconds) => (seconds / view.span) * this.width > 70) ?? 7200;
    this.#use(pen, 0.65);
    for (let count = Math.ceil(view.start / tick); count * tick < view.start + view.span; count++) {
      const x = Math.round(((count * tick - view.start) / view.span) * this.width);
      pen.fillRect(x, 3, 1, RULER - 3);
      pen.fillText(timeText(count * tick, tick < 0.1 ? 2 : tick < 1 ? 1 : 0), x + 4, 12);
    }
    const [first, stop] = view.frames;
    this.#use(pen, 0.1);
    if (stop - first < this.width / 8) {
      for (let frame = first; frame < stop; frame++)
        pen.fillRect(Math.round(this.x(frame)), RULER, 1, height);
    }
  }

  /** @param {Pen} pen */
  #drawWaveform(pen) {
    const { waveform, settings } = this.#session;
    this.#use(pen, 0.5);
    if (!waveform.length) return pen.fillText("No sound", 6, RULER + WAVE / 2 + 4);
    const peaks = Array.from({ length: this.width }, (_, x) => {
      const from = Math.floor(this.seconds(x) * settings.waveformRate);
      const to = Math.min(Math.max(this.seconds(x + 1) * settings.waveformRate, from + 1), waveform.length);
      let peak = 0;
      for (let index = from; index < to; index++) if (waveform[index] > peak) peak = waveform[index];
      return peak;
    });
    const gain = (WAVE / 2 - 2) / Math.max(80, ...peaks);
    pen.beginPath();
    peaks.forEach((peak, x) => pen.rect(x, RULER + WAVE / 2 - peak * gain - 0.5, 1, 2 * peak * gain + 1));
    pen.fill();
  }

  /** @param {Pen} pen @param {Lane} lane @param {number} top */
  #drawLane(pen, lane, top) {
    const session = this.#session;
    const { colours } = session.settings;
    const frames = session.view.frames;
    /** @param {number} start @param {number} stop @param {number} inset @returns {[number, number, number, number]} */
    const bar = (start, stop, inset) => {
      const left = Math.max(this.x(start), -4);
      const wide = Math.min(this.x(stop), this.width + 4) - left;
      return [left, top + inset, Math.max(wide - Number(wide > 4), 1), LANE - 2 * inset];
    };
    this.#use(pen, lane === session.lane ? 0.13 : 0.05);
    for (const [start, stop] of lane.id === OFF_SCREEN ? [frames] : overlapping(lane.present, ...frames))
      pen.fillRect(...bar(start, stop, 1));
    this.#use(pen, 0.45);
    for (const [start, stop] of lane.id === OFF_SCREEN ? [] : gaps(lane.present, ...frames)) {
      const [left, , wide] = bar(start, stop, 0);
      if (wide > 90) pen.fillText("not in view", left + 8, top + LANE / 2 + 4);
    }
    const draft = session.draft?.track === lane.id ? session.draft.strokes : [];
    for (const [start, stop, label] of [...overlapping(lane.segments, ...frames), ...draft]) {
      const [left, y, wide, tall] = bar(start, stop, 5);
      if (!label) pen.clearRect(left, y, wide + 1, tall);
      else {
        this.#use(pen, 1, colours[label]);
        pen.fillRect(left, y, wide, tall);
        this.#use(pen, 0.85, "#000");
        if (wide > 62) pen.fillText(label, Math.max(left, 0) + 5, y + 13);
      }
    }
    pen.lineWidth = 1.5;
    for (const [start, stop, label] of overlapping(session.suggestions.openOn(lane), ...frames)) {
      const [left, y, wide, tall] = bar(start, stop, 6);
      this.#use(pen, 1, colours[label]);
      if (wide > 3) pen.strokeRect(left + 1, y, wide - 2, tall);
      this.#use(pen, wide > 3 ? 0.1 : 0.4, colours[label]);
      pen.fillRect(left, y, wide, tall);
    }
    this.#drawScores(pen, lane, top);
  }

  /** @param {Pen} pen @param {Lane} lane @param {number} top */
  #drawScores(pen, lane, top) {
    const { suggestions, view, player } = this.#session;
    const offer = suggestions.offers.get(lane.id);
    if (!offer) return;
    const [first, stop] = view.frames;
    const every = Math.ceil((stop - first) / this.width);
    let joined = false;
    pen.beginPath();
    for (let frame = first; frame < Math.min(stop, player.clock.frames); frame += every) {
      const score = offer.scores[frame - offer.start] ?? 255;
      if (score < 255)
        pen[joined ? "lineTo" : "moveTo"](
          (this.x(frame) + this.x(frame + 1)) / 2,
          top + LANE - 7 - (score / 254) * (LANE - 14),
        );
      joined = score < 255;
    }
    this.#use(pen, 0.7);
    pen.lineWidth = 1;
    pen.stroke();
  }

  /** @param {Pen} pen @param {number} height */
  #drawSelection(pen, height) {
    const { selection, lane } = this.#session;
    if (!selection) return;
    const [left, right] = selection.map((edge) => clamp(this.x(edge), -4, this.width + 4));
    this.#use(pen, 0.12);
    pen.fillRect(left, RULER, Math.max(right - left, 1), height);
    this.#use(pen, 0.95);
    pen.lineWidth = 2;
    if (lane)
      pen.strokeRect(
        left,
        RULER + WAVE + this.rows.indexOf(lane) * LANE + 3,
        Math.max(right - left, 1),
        LANE - 6,
      );
  }

  #drawOverview() {
    const { lane, player, view, settings } = this.#session;
    const { edges, duration, frames } = player.clock;
    Object.assign(this.#parts.window.style, {
      left: `${(100 * view.start) / duration}%`,
      width: `${(100 * view.span) / duration}%`,
    });
    const shown = [lane?.segments, lane?.present, edges, this.width, this.#ink];
    if (shown.every((thing, index) => thing === this.#overviewOf[index])) return;
    this.#overviewOf = shown;
    const { pen, width, height } = blank(this.overview);
    const x = (/** @type {number} */ edge) => (edges[Math.min(edge, frames)] / duration) * width;
    this.#use(pen, 0.12);
    for (const [start, stop] of lane?.present ?? []) pen.fillRect(x(start), 0, x(stop) - x(start), height);
    for (const [label, colour] of Object.entries(settings.colours)) {
      this.#use(pen, 1, colour);
      for (const segment of lane?.segments ?? []) {
        if (segment[2] === label)
          pen.fillRect(x(segment[0]), 3, Math.max(x(segment[1]) - x(segment[0]), 0.5), height - 6);
      }
    }
  }

  #movePlayhead() {
    const { position } = this.#session.player;
    const left = this.x(position);
    const { style } = this.#parts.playhead;
    style.transform = `translateX(${left}px)`;
    style.width = `${Math.max(Math.round(this.x(position + 1) - left), 2)}px`;
  }
}
