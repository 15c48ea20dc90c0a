// Whether the person's work is safe, in words.

import { Refusal } from "./api.js";

/** @import { Outbox } from "./outbox.js" */

/**
 * Return the state of saving, and the words that the page shows for it.
 * @param {Outbox} outbox
 * @param {unknown} [failure] Of the latest attempt to read from the server.
 * @returns {{state: "saved" | "saving" | "offline" | "failed", text: string}}
 */
export function saveState(outbox, failure) {
  const count = outbox.keys().length;
  const kept = outbox.unstored.size ? "keep this tab open" : "kept in this browser";
  const waiting = `${count} ${count === 1 ? "edit" : "edits"} waiting, ${kept}`;
  if (count && outbox.trouble?.offline) return { state: "offline", text: `Offline: ${waiting}` };
  if (count && outbox.trouble)
    return { state: "failed", text: `Not saved (${outbox.trouble.reason}): ${waiting}` };
  if (count) return { state: "saving", text: "Saving…" };
  if (failure instanceof Refusal) return { state: "failed", text: failure.message };
  return failure
    ? { state: "offline", text: "Offline: no edits waiting" }
    : { state: "saved", text: "Saved" };
}
