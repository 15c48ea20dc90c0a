// Painting by holding a key while the video plays or steps.

/** @import { Session } from "./session.js" */
/**
 * The stroke that grows for as long as a label's key is held.
 * @import { Label, Stroke } from "../core/types.js"
 */
export class Brush {
  /** How late a person's hand is, in seconds. Both ends of a stroke made while playing move back by it. */
  reaction = 0.2;
  /** @type {{key: string, track: number, label: Label | null, start: number, offScreen: boolean} | null} */
  #held = null;
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    const { player, signal } = session;
    session.addEventListener("frame", () => this.#show());
    // Anything that breaks a stroke commits it as far as it got.
    session.addEventListener("leaving", () => this.lift());
    player.addEventListener("jump", () => this.lift());
    for (const type of ["blur", "pagehide"]) addEventListener(type, () => this.lift(), { signal });
  }

  /**
   * Start a stroke on the chosen lane. Rolling from one key to another joins the two strokes exactly.
   * @param {string} key @param {Label | null} label @param {boolean} offScreen Whether it goes on where the person is not in view.
   */
  press(key, label, offScreen) {
    const rolled = this.lift();
    const { lane, player } = this.#session;
    if (!lane) return;
    const start = Math.min(rolled ? rolled[1] : this.#meant(), player.clock.frames - 1);
    this.#held = { key, track: lane.id, label, start, offScreen };
    this.#show();
  }

  /** Commit the stroke in hand, if it is this key's. @param {string} key */
  release(key) {
    if (this.#held?.key === key) this.lift();
  }

  /** Commit the stroke in hand, if any, and return it. */
  lift() {
    const held = this.#held;
    if (!held) return null;
    const stroke = this.#stroke(held, this.#meant());
    this.#held = this.#session.draft = null;
    this.#session.paint(held.track, [stroke], { offScreen: held.offScreen });
    return stroke;
  }

  #meant() {
    const { playing, position, shown, stuck, clock, speed, loop } = this.#session.player;
    if (stuck) return shown;
    return playing
      ? Math.max(clock.frameAt(clock.middle(position) - this.reaction * speed), loop?.[0] ?? 0)
      : position;
  }

  /** @param {{start: number, label: Label | null}} held @param {number} frame @returns {Stroke} */
  #stroke({ start, label }, frame) {
    const from = this.#session.player.playing ? start : Math.min(start, frame);
    return [from, Math.max(start, frame) + 1, label];
  }

  #show() {
    if (!this.#held) return;
    const { track, offScreen } = this.#held;
    this.#session.draft = { track, offScreen, strokes: [this.#stroke(this.#held, this.#meant())] };
    this.#session.changed();
  }
}
