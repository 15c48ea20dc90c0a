// A player for looking, not labelling: a stretch of one face, with lanes of results and what a method saw.

import { explain, get, getBytes, pause, post } from "../core/api.js";
import { Boxes } from "../core/boxes.js";
import { Clock, bisect } from "../core/clock.js";
import { clearedCanvas, drag, find, make, whenRestyled, write } from "../core/dom.js";
import { fetchPlayback } from "../core/playback.js";
import { Player } from "../core/player.js";

/** @import { Box, Component, Range } from "../core/types.js" */
/**
 * @typedef {object} Row
 * @property {string} title
 * @property {[start: number, stop: number, colour: string, word?: string][]} bands
 * @property {(number | null)[]} curve From 0 to 1, for each frame of the stretch.
 * @property {number | null} line A threshold, on the curve's scale.
 */
/**
 * @typedef {object} Scene
 * @property {number} video
 * @property {number} track
 * @property {number} start
 * @property {number} stop
 * @property {boolean} autoplay
 * @property {Range} [focus] Outside these frames the face is dimmed.
 * @property {Row[]} rows
 * @property {{frames: number[], paths: number[][][], radii: number[]} | null} marks
 * @property {{top: number, bottom: number, size: [number, number], darkness: number} | null} mouth
 */

const RETRY_MS = 500;
const GUTTER = 210;
const ROW = 34;
const MARK_COLOUR = "#3CF0A0";
const MARKUP = `<style>
#viewer { position: relative; overflow: clip; display: grid; grid-template-columns: minmax(0, 1fr) var(--picture, 260px); gap: 6px; font: 13px var(--st-font); color: var(--st-text-color); }
video, #face { width: 100%; height: var(--picture, 260px); border-radius: 6px; background: #111; cursor: pointer; }
#mark { position: absolute; outline: 2px solid #fff; box-shadow: 0 0 0 3px #0008; pointer-events: none; }
nav, #rows { grid-column: 1 / -1; }
#rows { width: 100%; touch-action: none; }
button { height: 28px; min-width: 40px; border: 1px solid var(--st-border-color); border-radius: 6px; background: none; color: inherit; font: inherit; cursor: pointer; }
</style>
<video id="video" playsinline></video><div id="mark" hidden></div><canvas id="face" aria-label="The face, enlarged"></canvas>
<nav><button id="play">Play</button> <button id="back" aria-label="Previous frame">‹</button>
<button id="on" aria-label="Next frame">›</button> <span id="frame"></span> <b id="trouble" role="status"></b></nav>
<canvas id="rows" aria-label="Lanes"></canvas>`;

/** @type {WeakMap<ShadowRoot, Viewer>} */
const mounted = new WeakMap();

/**
 * Show the scene, in the same player if it is of the same video, and return a function that removes it.
 * @param {Component<Scene>} component
 */
export function mount({ data, parentElement }) {
  const shown = mounted.get(parentElement);
  if (shown?.scene.video === data.video) shown.show(data);
  else {
    shown?.close();
    mounted.set(parentElement, new Viewer(parentElement, data));
    // It answers a click, which may have been far above it.
    if (data.autoplay && !shown) parentElement.host.scrollIntoView({ block: "center", behavior: "smooth" });
  }
  return () => {
    mounted.get(parentElement)?.close();
    mounted.delete(parentElement);
  };
}

/** A player that loops one scene. It fires "change" when the picture does. */
export class Viewer extends EventTarget {
  #over = new AbortController();
  #root = make("div", { id: "viewer", innerHTML: MARKUP });
  #patch = make("canvas");
  #width = 0;
  #asked = false;
  #player;
  #boxes;

  /** @param {ParentNode} parent @param {Scene} scene */
  constructor(parent, scene) {
    super();
    const root = this.#root;
    this.scene = scene;
    parent.append(root);
    const player = (this.#player = new Player(find(root, "video", HTMLVideoElement), this.#over.signal));
    this.#boxes = new Boxes(scene.video, () => this.#draw());
    for (const type of ["frame", "change"]) player.addEventListener(type, () => this.#draw());
    for (const id of ["play", "video", "face"])
      find(root, id, HTMLElement).onclick = () => (player.playing ? player.pause() : player.play());
    find(root, "back", HTMLElement).onclick = () => player.step(-1);
    find(root, "on", HTMLElement).onclick = () => player.step(1);
    const rows = find(root, "rows", HTMLCanvasElement);
    whenRestyled(rows, () => this.#draw(), this.#over.signal);
    rows.onpointerdown = (down) => {
      const scrub = (/** @type {PointerEvent} */ event) => {
        const [from, to] = this.#seconds();
        const share = Math.max(event.offsetX - GUTTER, 0) / (rows.clientWidth - GUTTER);
        player.step(player.clock.frameAt(from + Math.min(share, 0.9999) * (to - from)) - player.position);
      };
      scrub(down);
      drag(down, scrub, () => {});
    };
    void this.#keepLoaded();
  }

  /** Return whether the picture on screen is of this scene. */
  get showing() {
    const { shown, stuck } = this.#player;
    return !stuck && this.scene.start <= shown && shown < this.scene.stop + 2;
  }

  /** Stop the player, and take it off the page. */
  close() {
    this.#over.abort();
    this.#root.remove();
  }

  /**
   * Show another scene of the same video. New lanes or overlays leave the player where it is.
   * @param {Scene} scene
   */
  show(scene) {
    const moved = /** @type {const} */ (["track", "start", "stop"]).some(
      (name) => scene[name] !== this.scene[name],
    );
    this.scene = scene;
    if (moved && this.#width) this.#cue();
    this.#draw();
  }

  /** Load the video, and again whenever the server's absence has left the player without a picture. */
  async #keepLoaded() {
    const player = this.#player;
    const say = (/** @type {string} */ text) => write(find(this.#root, "trouble", HTMLElement), text);
    for (let wasAway = false; !this.#over.signal.aborted; await pause(RETRY_MS)) {
      const { error } = player.element;
      const waiting = player.stuck && player.overdue;
      try {
        if (!this.#width || wasAway || (error && error.code !== MediaError.MEDIA_ERR_DECODE))
          say(await this.#load());
        else if (waiting) await get(`videos/${this.scene.video}/neighbours`);
        wasAway = false;
      } catch (failure) {
        wasAway = true;
        say(explain(failure));
      }
    }
  }

  /** Why there is no picture, if there is none. */
  async #load() {
    const address = `videos/${this.scene.video}`;
    const { playable, problem, video } = await get(address);
    if (!playable) {
      if (!this.#asked) await post(`${address}/prepare`);
      this.#asked = true;
      return problem ? `This video cannot be shown: ${problem}.` : "Preparing this video…";
    }
    const [edges, playback] = await Promise.all([
      getBytes(`${address}/clock`),
      fetchPlayback(`${address}/playback`, this.#over.signal),
    ]);
    if (this.#over.signal.aborted) return "";
    this.#width = video.width;
    this.#player.load(playback, new Clock(new Float64Array(edges)));
    this.#cue();
    return "";
  }

  #cue() {
    const { start, stop, autoplay } = this.scene;
    this.#player.loop = [start, stop];
    this.#player.seek(start);
    if (autoplay) this.#player.play();
  }

  #seconds() {
    const { edges } = this.#player.clock;
    return [edges[this.scene.start], edges[this.scene.stop]];
  }

  #draw() {
    const { shown, playing } = this.#player;
    write(find(this.#root, "play", HTMLElement), playing ? "Pause" : "Play");
    this.dispatchEvent(new Event("change"));
    if (shown < 0) return;
    write(find(this.#root, "frame", HTMLElement), `frame ${shown}`);
    if (this.#player.settled) {
      const box = this.#boxes.at(shown).get(this.scene.track);
      this.#drawFace(box);
      this.#markFace(box);
    }
    this.#drawRows();
  }

  /** Says which of the people in the picture is meant. @param {Box | undefined} box */
  #markFace(box) {
    const mark = find(this.#root, "mark", HTMLElement);
    mark.hidden = !box;
    if (!box) return;
    const { clientWidth, clientHeight, videoWidth, videoHeight } = this.#player.element;
    const fit = Math.min(clientWidth / videoWidth, clientHeight / videoHeight);
    const [x, y, width, height] = box.map((value) => (value * fit * videoWidth) / this.#width);
    const left = x + (clientWidth - fit * videoWidth) / 2;
    const top = y + (clientHeight - fit * videoHeight) / 2;
    mark.style.cssText = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
  }

  /** @param {Box | undefined} box */
  #drawFace(box) {
    const { pen, width } = clearedCanvas(find(this.#root, "face", HTMLCanvasElement));
    if (!box) return;
    const { element, shown } = this.#player;
    const [x, y, w, h] = box;
    const { marks, mouth, focus } = this.scene;
    pen.globalAlpha = focus && (shown < focus[0] || shown >= focus[1]) ? 0.45 : 1;
    const [top, side] = marks || mouth ? [0.4 * h, 0.72 * h] : [0, 1.15 * h];
    const zoom = width / side;
    // From here on, draw in the source's pixels.
    pen.scale(zoom, zoom);
    pen.translate((side - w) / 2 - x, -y - top);
    pen.drawImage(element, 0, 0, this.#width, (this.#width * element.videoHeight) / element.videoWidth);
    Object.assign(pen, { strokeStyle: MARK_COLOUR, lineWidth: 1.5 / zoom, lineCap: "round" });
    if (mouth) this.#drawDarkPixels(pen, box, mouth);
    const { frames = [], paths = [], radii = [] } = marks ?? {};
    pen.beginPath();
    for (
      let mark = bisect(frames.length, (index) => frames[index] >= shown - 1);
      frames[mark] <= shown + 1;
      mark++
    ) {
      const [[fromX, fromY], ...rest] = paths[mark];
      pen.moveTo(fromX + radii[mark], fromY);
      if (radii[mark]) pen.arc(fromX, fromY, radii[mark], 0, 2 * Math.PI);
      for (const [toX, toY] of rest) pen.lineTo(toX, toY);
    }
    pen.stroke();
  }

  /** A picture of the rule, on the playback copy. The curves come from the source's own pixels.
   * @param {CanvasRenderingContext2D} pen @param {Box} box @param {NonNullable<Scene["mouth"]>} mouth */
  #drawDarkPixels(pen, [x, y, w, h], { top, bottom, size, darkness }) {
    const { element } = this.#player;
    const tall = (bottom - top) * h;
    const wide = (tall * size[0]) / size[1];
    /** @type {Box} */
    const region = [x + (w - wide) / 2, y + top * h, wide, tall];
    const [left, upper, across, down] = region.map((value) => (value * element.videoWidth) / this.#width);
    const patch = Object.assign(this.#patch, { width: size[0], height: size[1] }).getContext("2d", {
      willReadFrequently: true,
    });
    if (!patch) return;
    patch.drawImage(element, left, upper, across, down, 0, 0, ...size);
    const image = patch.getImageData(0, 0, ...size);
    const { data } = image;
    const luma = Array.from(
      { length: data.length / 4 },
      (_, i) => 16 + 0.257 * data[4 * i] + 0.504 * data[4 * i + 1] + 0.098 * data[4 * i + 2],
    );
    const limit = darkness * luma.toSorted((a, b) => a - b)[luma.length >> 1];
    luma.forEach((value, i) => data.set([60, 240, 160, value < limit ? 200 : 0], 4 * i));
    patch.putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.#patch, ...region);
    pen.imageSmoothingEnabled = true;
    pen.strokeRect(...region);
  }

  #drawRows() {
    const canvas = find(this.#root, "rows", HTMLCanvasElement);
    const { rows, start } = this.scene;
    const { clock, shown } = this.#player;
    canvas.style.height = `${rows.length * ROW}px`;
    const { pen, width, height } = clearedCanvas(canvas);
    const [from, to] = this.#seconds();
    const x = (/** @type {number} */ seconds) => GUTTER + ((seconds - from) / (to - from)) * (width - GUTTER);
    const ink = getComputedStyle(canvas).color;
    pen.font = "12px sans-serif";
    rows.forEach(({ title, bands, curve, line }, row) => {
      const y = (/** @type {number} */ value) => (row + 1) * ROW - 4 - value * (ROW - 8);
      Object.assign(pen, { fillStyle: ink, strokeStyle: ink }).fillText(title, 0, y(0.35), GUTTER - 8);
      pen.globalAlpha = curve.length ? 0.5 : 1;
      for (const [a, b, colour, word = ""] of bands) {
        const [left, wide] = [x(clock.edges[a]), x(clock.edges[b]) - x(clock.edges[a])];
        pen.fillStyle = colour;
        pen.fillRect(left, y(1) - 2, wide, ROW - 4);
        pen.fillStyle = "#000";
        if (wide > 0.6 * pen.measureText(word).width + 8) pen.fillText(word, left + 4, y(0.35), wide - 8);
      }
      pen.fillStyle = ink;
      if (line !== null) pen.fillRect(GUTTER, y(line), width, 0.7);
      pen.globalAlpha = 1;
      pen.beginPath();
      curve.forEach((value, index) => {
        if (value !== null)
          pen[typeof curve[index - 1] === "number" ? "lineTo" : "moveTo"](
            x(clock.middle(start + index)),
            y(value),
          );
      });
      pen.stroke();
    });
    pen.fillStyle = "#e5484d";
    pen.fillRect(Math.max(x(clock.middle(shown)) - 1, GUTTER), 0, 2, height);
  }
}
