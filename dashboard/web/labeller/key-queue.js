// Keys that were pressed ahead of the picture. They wait for it, in order, and are dropped if it does not come.

/** @import { Session } from "./session.js" */

const PATIENCE_MS = 5000;

/** The commands that wait for the picture at the playhead. */
export class KeyQueue {
  /** @type {{run: () => void, needsPicture: boolean}[]} */
  #waiting = [];
  #timer = 0;
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    // After the views have drawn the frame, and outside the player's own bookkeeping.
    for (const type of ["frame", "change"])
      session.addEventListener(type, () => queueMicrotask(() => this.#work()));
    session.player.addEventListener("refused", () => this.#drop());
    session.signal.addEventListener("abort", () => this.#drop());
  }

  /**
   * Run a command once those before it have run.
   * @param {() => void} run @param {boolean} [needsPicture] Whether it acts on the frame at the playhead.
   */
  add(run, needsPicture = false) {
    this.#waiting.push({ run, needsPicture });
    this.#work();
  }

  #work() {
    const { player } = this.#session;
    while (this.#waiting.length && !(this.#waiting[0].needsPicture && player.stuck)) {
      clearTimeout(this.#timer);
      this.#timer = 0;
      this.#waiting.shift()?.run();
    }
    if (player.broken) this.#drop();
    else if (this.#waiting.length) this.#timer ||= setTimeout(() => this.#drop(), PATIENCE_MS);
  }

  #drop() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (!this.#waiting.splice(0).length) return;
    // A key that was held may have been released among those that are dropped.
    this.#session.dispatchEvent(new Event("leaving"));
    this.#session.say("Nothing was changed, because the picture at the playhead could not be shown.", true);
  }
}
