// Drawing the timeline's lanes. The work is in proportion to the pixels, and playing moves only the playhead.

import { clamp } from "../core/clock.js";
import { clearedCanvas, find, make, write } from "../core/dom.js";
import { laneTitle } from "./lanes.js";
import { Overview } from "./overview.js";
import { chooseRows } from "./rows.js";
import { TimelineBackground, RULER, WAVE, setInk } from "./timeline-background.js";
import { inView } from "./preview.js";
import { gaps, overlapping, thinned } from "../core/ranges.js";

/** @import { Session } from "./session.js" */
/** @import { Lane, Segment, Stroke } from "../core/types.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

/** A lane's height in pixels. Lanes grow thinner as there are more of them. */
const [THINNEST, THICKEST] = [28, 46];
const FEWEST_ROWS = 6;

/** @param {Pen} pen @param {number} left @param {number} top @param {number} width @param {number} height */
function hatch(pen, left, top, width, height) {
  pen.save();
  pen.beginPath();
  pen.rect(left, top, width, height);
  pen.clip();
  pen.beginPath();
  for (let x = left - height; x < left + width; x += 9) {
    pen.moveTo(x, top + height);
    pen.lineTo(x + height, top);
  }
  pen.stroke();
  pen.restore();
}

/** The lanes under the picture, drawn again whenever the session changes. */
export class Timeline {
  /** The lanes drawn, from the top. @type {Lane[]} */
  rows = [];
  width = 1;
  laneHeight = THICKEST;
  #ink = "";
  /** @type {Map<string, HTMLElement>} */
  #heads = new Map();
  #background;
  #overview;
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
    this.#background = new TimelineBackground(root, session, this);
    this.#overview = new Overview(this.overview, session);
    session.addEventListener("change", () => this.#draw());
    session.addEventListener("frame", () => (this.#chooseRows() ? this.#draw() : this.#movePlayhead()));
  }

  /** Return where an edge is drawn, in pixels from the left. @param {number} edge A boundary between frames. */
  x(edge) {
    const { player, view } = this.#session;
    return ((player.clock.edges[Math.min(edge, player.clock.frames)] - view.start) / view.span) * this.width;
  }

  /** Return the time that is drawn this many pixels from the left. @param {number} x */
  seconds(x) {
    return this.#session.view.start + (x / this.width) * this.#session.view.span;
  }

  /**
   * Return the lane that is drawn this many pixels from the top, if any is.
   * @param {number} y @returns {Lane | undefined}
   */
  laneAt(y) {
    return this.rows[Math.floor((y - RULER - WAVE) / this.laneHeight)];
  }

  #draw() {
    const session = this.#session;
    this.#chooseRows();
    this.#showHeads();
    const { pen, width, height } = clearedCanvas(this.canvas);
    this.width = width;
    this.#ink = getComputedStyle(this.canvas).color;
    pen.font = "11px sans-serif";
    if (session.ready) {
      this.rows.forEach((lane, row) => this.#drawLane(pen, lane, RULER + WAVE + row * this.laneHeight));
      this.#drawSelection(pen, height);
    }
    this.#background.draw(this.#ink, height);
    this.#overview.draw(this.#ink, width);
    const share = (/** @type {number} */ seconds) => `${(100 * seconds) / session.player.clock.duration}%`;
    Object.assign(this.#parts.window.style, {
      left: share(session.view.start),
      width: share(session.view.span),
    });
    this.#movePlayhead();
  }

  /** Return how many lanes there is room for. */
  get #room() {
    return clamp(Math.floor((innerHeight * 0.25) / THINNEST), FEWEST_ROWS, 14);
  }

  /** Return whether the rows have changed. */
  #chooseRows() {
    const { lanesInView, lane, player } = this.#session;
    const before = this.rows;
    this.rows = chooseRows(lanesInView, before, lane, player.position, this.#room);
    return before.length !== this.rows.length || before.some((some, row) => some !== this.rows[row]);
  }

  #showHeads() {
    const { lanes } = this.#session;
    // The height follows the video's lanes, not those in view, so that the picture keeps its size.
    const count = clamp(lanes.length, 1, this.#room);
    this.laneHeight = Math.min(Math.floor((this.#room * THINNEST) / count), THICKEST);
    this.canvas.style.height = `${RULER + WAVE + count * this.laneHeight}px`;
    this.#parts.heads.style.setProperty("--lane", `${this.laneHeight}px`);
    const hidden = lanes.length - this.rows.length;
    write(this.#parts.more, hidden ? `${hidden} more: ↑ ↓` : "");
    const heads = this.rows.map((lane) => this.#head(lane));
    const { children } = this.#parts.heads;
    if (heads.length !== children.length || heads.some((head, row) => head !== children[row]))
      this.#parts.heads.replaceChildren(...heads);
  }

  /** @param {Lane} lane */
  #head(lane) {
    const session = this.#session;
    const key = `${lane.id} ${lane.number} ${lane.present[0]?.[0]} ${lane.speaker} ${session.ready}`;
    let head = this.#heads.get(key);
    if (!head) {
      const pictured = lane.kind !== "off-screen" && session.ready;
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

  /** @param {Pen} pen @param {Lane} lane @param {number} top */
  #drawLane(pen, lane, top) {
    const session = this.#session;
    const { colours } = session.settings;
    const frames = session.view.frames;
    const height = this.laneHeight;
    const margin = height > 36 ? 5 : 3;
    const unseen = lane.kind === "off-screen";
    /** @param {number} start @param {number} stop @param {number} inset @returns {[number, number, number, number]} */
    const bar = (start, stop, inset) => {
      const left = Math.max(Math.round(this.x(start)), -4);
      const wide = Math.min(Math.round(this.x(stop)), this.width + 4) - left;
      return [left, top + inset, Math.max(wide - Number(wide > 4), 1), height - 2 * inset];
    };
    const shots = lane.tracks.flatMap((track) => overlapping(track.present, ...frames));
    setInk(pen, lane === session.lane ? 0.17 : 0.08, this.#ink);
    for (const [start, stop] of unseen ? [frames] : overlapping(lane.present, ...frames))
      pen.fillRect(...bar(start, stop, 1));
    setInk(pen, 0.45, this.#ink);
    for (const [start, stop] of unseen || lane !== session.lane ? [] : gaps(lane.present, ...frames)) {
      const [left, , wide] = bar(start, stop, 0);
      if (wide > 90) pen.fillText("not in view", left + 8, top + height / 2 + 4);
    }
    for (const [start, stop] of lane.tracks.length > 1 ? shots : []) {
      const [left, y, wide, tall] = bar(start, stop, 1);
      if (wide > 3) pen.fillRect(left, y, 1, tall);
    }
    const visible = (/** @type {Segment[]} */ all) =>
      thinned(overlapping(all, ...frames), (edge) => this.x(edge) / 2);
    const strokes = session.draft?.track === lane.id ? session.draft.strokes : [];
    const draft = strokes.flatMap(([start, stop, label]) =>
      label && !session.draft?.offScreen
        ? inView(lane, [[start, stop, label]])
        : [/** @type {Stroke} */ ([start, stop, label])],
    );
    for (const [start, stop, label] of [...visible(lane.segments), ...draft]) {
      const [left, y, wide, tall] = bar(start, stop, margin);
      if (!label) pen.clearRect(left, y, wide + 1, tall);
      else {
        setInk(pen, 1, colours[label]);
        pen.fillRect(left, y, wide, tall);
        if (wide < 62) continue;
        setInk(pen, 0.85, "#000");
        // Out of the way of a score's curve, which runs high through speech.
        pen.fillText(label, Math.max(left, 0) + 5, label === "silent" ? y + 13 : y + tall - 5);
      }
    }
    pen.lineWidth = 1.5;
    setInk(pen, 0.8, this.#ink);
    for (const [start, stop] of visible(lane.strays)) hatch(pen, ...bar(start, stop, margin));
    for (const [start, stop, label] of visible(session.suggestions.openOn(lane))) {
      const [left, y, wide, tall] = bar(start, stop, margin + 1);
      setInk(pen, 1, colours[label]);
      if (wide > 3) pen.strokeRect(left + 1, y, wide - 2, tall);
      setInk(pen, wide > 3 ? 0.1 : 0.4, colours[label]);
      pen.fillRect(left, y, wide, tall);
    }
  }

  /** @param {Pen} pen @param {number} height */
  #drawSelection(pen, height) {
    const { selection, lane } = this.#session;
    if (!selection) return;
    const [left, right] = selection.map((edge) => clamp(this.x(edge), -4, this.width + 4));
    setInk(pen, 0.12, this.#ink);
    pen.fillRect(left, RULER, Math.max(right - left, 1), height);
    setInk(pen, 0.95, this.#ink);
    pen.lineWidth = 2;
    if (lane)
      pen.strokeRect(
        left,
        RULER + WAVE + this.rows.indexOf(lane) * this.laneHeight + 3,
        Math.max(right - left, 1),
        this.laneHeight - 6,
      );
  }

  #movePlayhead() {
    const { position } = this.#session.player;
    const left = this.x(position);
    const { style } = this.#parts.playhead;
    style.visibility = this.#session.ready ? "" : "hidden";
    style.transform = `translateX(${left}px)`;
    style.width = `${Math.max(Math.round(this.x(position + 1) - left), 2)}px`;
  }
}
