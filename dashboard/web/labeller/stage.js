// The picture: face boxes over it, the enlarged mouth beside it, and the mouse on it.

import { clearedCanvas, drag, find, changeDetector } from "../core/dom.js";
import { correctBox, followBox } from "./faces.js";
import { at } from "../core/ranges.js";

/** @import { Session } from "./session.js" */
/** @import { Box } from "../core/types.js" */

const SMALLEST_BOX = 8;

/** The boxes and the enlarged mouth, drawn for whichever frame is on screen. */
export class Stage {
  /** @type {Box | null} */
  #dragged = null;
  #session;
  #overlay;
  #mouth;
  #mouthChanged = changeDetector();

  /** @param {ParentNode} root @param {Session} session */
  constructor(root, session) {
    this.#session = session;
    this.#overlay = find(root, "overlay", HTMLCanvasElement);
    this.#mouth = find(root, "mouth", HTMLCanvasElement);
    for (const type of ["change", "frame"]) session.addEventListener(type, () => this.#draw());
    this.#overlay.addEventListener("pointerdown", (event) => this.#press(event), { signal: session.signal });
  }

  /** Where the picture lies within the overlay. */
  #fit() {
    const { width = 1, height = 1 } = this.#session.labels.video ?? {};
    const { clientWidth, clientHeight } = this.#overlay;
    const scale = Math.min(clientWidth / width, clientHeight / height);
    return { scale, left: (clientWidth - width * scale) / 2, top: (clientHeight - height * scale) / 2 };
  }

  /** Always for the frame on screen, never for the one being sought. */
  #draw() {
    const session = this.#session;
    const { shown } = session.player;
    const { pen } = clearedCanvas(this.#overlay);
    const boxes = shown < 0 ? new Map() : session.boxes.at(shown);
    const chosen = session.lane;
    const { scale, left, top } = this.#fit();
    const place = (/** @type {Box} */ [x, y, w, h]) =>
      /** @type {Box} */ ([left + x * scale, top + y * scale, w * scale, h * scale]);
    pen.font = "600 12px sans-serif";
    for (const [track, box] of boxes) {
      const lane = session.labels.laneOf(track);
      if (!lane) continue;
      const [x, y, width, height] = place(box);
      const stroke = session.draft?.track === lane.id ? session.draft.strokes.at(-1) : undefined;
      const label = (stroke && session.player.playing ? stroke : at(lane.segments, shown))?.[2];
      pen.strokeStyle = pen.fillStyle = label ? session.settings.colours[label] : "#fff";
      pen.globalAlpha = lane === chosen ? 1 : 0.7;
      pen.lineWidth = lane === chosen ? 3 : 1.25;
      pen.strokeRect(x, y, width, height);
      const tag = [lane.number, lane.speaker, label].filter(Boolean).join(" · ");
      const above = Math.max(y - 18, 0);
      pen.fillRect(x - pen.lineWidth / 2, above, pen.measureText(tag).width + 10, 18);
      pen.fillStyle = "#000";
      pen.fillText(tag, x + 4, above + 13);
    }
    pen.globalAlpha = 1;
    if (this.#dragged) {
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 }).setLineDash([6, 4]);
      pen.strokeRect(...place(this.#dragged));
      pen.setLineDash([]);
    }
    this.#overlay.style.cursor = session.tool ? "crosshair" : "";
    this.#drawMouth([...boxes].find(([track]) => chosen && session.labels.laneOf(track) === chosen)?.[1]);
  }

  /** @param {Box | undefined} box */
  #drawMouth(box) {
    const { player, labels } = this.#session;
    const { element } = player;
    // During a seek the element has no picture to give, so the last one stays.
    if (box && !player.settled) return;
    if (!this.#mouthChanged(player.shown, box, this.#mouth.clientHeight)) return;
    const { pen, width, height } = clearedCanvas(this.#mouth);
    if (!box || !labels.video) return;
    const [x, y, w, h] = box.map((value) => (value * element.videoWidth) / (labels.video?.width ?? 1));
    const tall = 0.56 * h;
    const wide = (tall * width) / height;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(element, x + (w - wide) / 2, y + 0.46 * h, wide, tall, 0, 0, width, height);
  }

  /** @param {PointerEvent} down */
  #press(down) {
    const session = this.#session;
    if (down.button || !session.ready) return;
    const { scale, left, top } = this.#fit();
    const point = (/** @type {PointerEvent} */ event) => [
      (event.offsetX - left) / scale,
      (event.offsetY - top) / scale,
    ];
    const [x, y] = point(down);
    const under = [...session.boxes.at(session.player.position)]
      .filter(([, [bx, by, w, h]]) => bx <= x && x < bx + w && by <= y && y < by + h)
      .sort((a, b) => a[1][3] - b[1][3]);
    const { tool } = session;
    if (!tool) return under.length ? session.choose(under[0][0]) : undefined;
    const held =
      tool === "correct"
        ? under.find(([track]) => session.labels.laneOf(track) === session.lane)?.[1]
        : undefined;
    drag(
      down,
      (event) => {
        const [toX, toY] = point(event);
        this.#dragged = held
          ? [held[0] + toX - x, held[1] + toY - y, held[2], held[3]]
          : [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
        this.#draw();
      },
      () => {
        const box = this.#dragged;
        if (!box || Math.min(box[2], box[3]) < SMALLEST_BOX) return;
        session.tool = null;
        if (tool === "correct") correctBox(session, box);
        else void followBox(session, box);
      },
      () => {
        this.#dragged = null;
        session.changed();
      },
    );
  }
}
