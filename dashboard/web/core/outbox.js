// Edits that the server has not confirmed. They are written to the browser's storage before anything else
// happens, so they outlive the tab. Any tab may send them, and their keys make a second arrival harmless.

import { Refusal, explain, pause, post } from "./api.js";

/** @import { Edit, Intent } from "./types.js" */

const FRAME_MS = 20;
const RETRY_MS = 500;
const OVERDUE_MS = 400;
const BATCH = 200;

/** @type {Map<string, Outbox>} */
const outboxes = new Map();

/** Return this tab's one outbox for the project. @param {string} project */
export function outboxOf(project) {
  const outbox = outboxes.get(project) ?? new Outbox(project);
  outboxes.set(project, outbox);
  return outbox;
}

/**
 * One project's waiting edits, which it keeps sending. It fires "change", and "answer" with the server's word on
 * each edit.
 */
export class Outbox extends EventTarget {
  /** Why the last attempt failed. @type {{offline: boolean, reason: string} | null} */
  trouble = null;
  /** Edits that the browser's storage had no room for. @type {Map<string, Edit>} */
  unstored = new Map();
  /** The edits that this tab has seen saved, in order. @type {Edit[]} */
  saved = [];
  #project;
  #prefix;
  #sending = false;
  #latest = 0;

  /** @param {string} project */
  constructor(project) {
    super();
    this.#project = project;
    this.#prefix = `vvad/${project}/edit/`;
    addEventListener("storage", (event) => {
      if (event.key?.startsWith(this.#prefix)) this.#changed();
    });
    addEventListener("beforeunload", (event) => {
      if (this.unstored.size) event.preventDefault();
    });
    void this.#send();
  }

  /**
   * Store an edit of this video, and start sending it.
   * @param {number} video @param {Intent} intent @returns {string} The edit's key.
   */
  add(video, intent) {
    // Keys sort in the order the edits were made, even if the computer's clock is set back.
    this.#latest = Math.max(Date.now(), this.#latest + 1, parseInt(this.keys().at(-1) ?? "0") + 1);
    const edit = {
      ...intent,
      video,
      key: `${this.#latest}-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`,
    };
    try {
      localStorage.setItem(this.#prefix + edit.key, JSON.stringify(edit));
    } catch {
      this.unstored.set(edit.key, edit);
    }
    this.#changed();
    return edit.key;
  }

  /** Return the keys of all waiting edits, from every tab, in order. */
  keys() {
    const stored = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    return [...stored.map((name) => name.slice(this.#prefix.length)), ...this.unstored.keys()].sort();
  }

  /** Say whether an edit has waited longer than a server takes to answer. */
  get overdue() {
    return Date.now() - parseInt(this.keys()[0]) > OVERDUE_MS;
  }

  /** Wait until the server has every edit. If it cannot take them, this throws. */
  async drained() {
    while (this.keys().length) {
      if (this.trouble) throw new Refusal(this.trouble.reason, 503);
      await pause(FRAME_MS);
    }
  }

  /**
   * Return the waiting edit with this key.
   * @param {string} key @returns {Edit | null} Null if another tab has just sent it.
   */
  edit(key) {
    return this.unstored.get(key) ?? JSON.parse(localStorage.getItem(this.#prefix + key) ?? "null");
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
    void this.#send();
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    await pause(FRAME_MS); // The edit is safe in storage already, so let the screen show it first.
    while (this.keys().length) {
      // A page served over plain HTTP has no locks. Two tabs may then both send an edit, which is harmless.
      await (navigator.locks?.request(this.#prefix, () => this.#sendBatch()) ?? this.#sendBatch());
      this.dispatchEvent(new Event("change"));
      if (this.trouble) await pause(RETRY_MS);
    }
    this.trouble = null;
    this.#sending = false;
  }

  async #sendBatch() {
    const edits = this.keys()
      .slice(0, BATCH)
      .flatMap((key) => this.edit(key) ?? []);
    try {
      /** @type {{saved: boolean, message: string}[]} */
      const answers = await post("edits", { project: this.#project, edits });
      this.trouble = null;
      edits.forEach((edit, index) => {
        if (answers[index].saved) this.saved.push(edit);
        this.unstored.delete(edit.key);
        localStorage.removeItem(this.#prefix + edit.key);
        this.dispatchEvent(new CustomEvent("answer", { detail: { edit, ...answers[index] } }));
      });
    } catch (error) {
      this.trouble = { offline: !(error instanceof Refusal), reason: explain(error) };
    }
  }
}
