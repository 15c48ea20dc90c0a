// Every key, in one table that also makes the help sheet and serves the buttons.

import { toggleTool } from "./faces.js";
import { accept, mark, nudge, restSilent, split } from "./labelling.js";
import * as moving from "./moving.js";

/** @import { Brush } from "./brush.js" */
/** @import { Session } from "./session.js" */
/** @import { Label } from "./types.js" */

/**
 * @typedef {object} Context
 * @property {Session} session
 * @property {Brush} brush
 * @property {string | null} key The physical key, which may be held; null for a button.
 * @property {(way: "next" | "previous") => void} openVideo
 * @property {(what: "help" | "search" | "speaker" | "controls") => void} focus
 */
/** @typedef {{run: (context: Context) => void, repeats?: boolean, always?: boolean}} Command `always` needs no video. */
/** @typedef {[shown: string, purpose: string, commands: Record<string, Command>]} Row */

/** @param {Command["run"]} run @returns {Command} */
const once = (run) => ({ run });
/** @param {Command["run"]} run @returns {Command} */
const repeating = (run) => ({ run, repeats: true });
/** @param {Command["run"]} run @returns {Command} */
const always = (run) => ({ run, always: true });
/** @param {Label | null} label */
const marking = (label) => once((c) => mark(c.session, c.brush, label, c.key));
/** @param {"undo" | "redo"} type */
const stepping = (type) =>
  repeating((c) => {
    c.brush.lift();
    if (c.session.marked?.picked) c.session.select(null);
    c.session.edit({ type });
  });

/** @param {Context} context */
function escape({ session, focus }) {
  if (session.tool) toggleTool(session, session.tool);
  else if (session.selection) session.select(null);
  else focus("controls");
}

/** @param {Context} context */
function finish({ session, brush, openVideo }) {
  if (!session.settings.annotator) return;
  const done = !session.labels.done;
  brush.lift();
  session.edit({ type: "done", done });
  if (done) openVideo("next");
}

/** @type {Record<string, Row[]>} */
export const KEYS = {
  Label: [
    ["S", "Speaking: mark the selection, or hold to paint", { s: marking("speaking") }],
    ["N", "Silent", { n: marking("silent") }],
    ["M", "Inaudible: the lips speak, nothing is heard", { m: marking("inaudible") }],
    ["X", "Ignore: never scored", { x: marking("ignore") }],
    ["E, Delete", "Erase", { e: marking(null), Delete: marking(null), Backspace: marking(null) }],
    ["R", "The rest of this face is silent", { r: once((c) => restSilent(c.session)) }],
    ["A", "Accept the suggestion here, or those selected", { a: once((c) => accept(c.session, false)) }],
    ["Shift+A", "Accept all of this face's suggestions", { "Shift+a": once((c) => accept(c.session, true)) }],
    ["Ctrl+Z", "Undo (⌘ on a Mac)", { "Ctrl+z": stepping("undo") }],
    [
      "Ctrl+Shift+Z",
      "Redo",
      { "Ctrl+Shift+z": stepping("redo"), "Shift+z": stepping("redo"), "Ctrl+y": stepping("redo") },
    ],
  ],
  Select: [
    [
      "I, O",
      "Select from, and through, the frame shown",
      { i: once((c) => moving.selectFrom(c.session)), o: once((c) => moving.selectThrough(c.session)) },
    ],
    [
      "Tab, Shift+Tab",
      "Next and previous segment or suggestion",
      {
        Tab: repeating((c) => moving.walk(c.session, 1)),
        "Shift+Tab": repeating((c) => moving.walk(c.session, -1)),
      },
    ],
    [
      "J, K",
      "Move the start a frame earlier or later",
      { j: repeating((c) => nudge(c.session, 0, -1)), k: repeating((c) => nudge(c.session, 0, 1)) },
    ],
    [
      "Shift+J, K",
      "The same for the end",
      {
        "Shift+j": repeating((c) => nudge(c.session, 1, -1)),
        "Shift+k": repeating((c) => nudge(c.session, 1, 1)),
      },
    ],
    ["C", "Cut the segment in two at the playhead", { c: once((c) => split(c.session)) }],
    ["L", "Loop the selection", { l: once((c) => moving.toggleLoop(c.session)) }],
    ["Esc", "Drop the selection; again to reach the buttons by Tab", { Escape: once(escape) }],
  ],
  Move: [
    ["Space", "Play or pause", { " ": once((c) => moving.togglePlay(c.session)) }],
    [
      "←, →",
      "One frame",
      {
        ArrowLeft: repeating((c) => c.session.player.step(-1)),
        ArrowRight: repeating((c) => c.session.player.step(1)),
      },
    ],
    [
      "Shift+←, →",
      "One second",
      {
        "Shift+ArrowLeft": repeating((c) => c.session.player.skip(-1)),
        "Shift+ArrowRight": repeating((c) => c.session.player.skip(1)),
      },
    ],
    [
      "Home, End",
      "First and last frame",
      { Home: once((c) => c.session.player.seek(0)), End: once((c) => c.session.player.step(Infinity)) },
    ],
    [
      "[, ]",
      "Slower and faster",
      {
        "[": once((c) => c.session.player.changeSpeed(-1)),
        "]": once((c) => c.session.player.changeSpeed(1)),
      },
    ],
    [
      "−, +, 0",
      "Zoom out, in, and to the whole video",
      {
        "-": repeating((c) => moving.zoom(c.session, 0.5)),
        "+": repeating((c) => moving.zoom(c.session, 2)),
        "=": repeating((c) => moving.zoom(c.session, 2)),
        0: once((c) => moving.zoom(c.session, 0)),
      },
    ],
    ["U", "Next unlabelled stretch", { u: once((c) => moving.nextUnlabelled(c.session)) }],
    [
      "V, Shift+V",
      "Next and previous video",
      {
        v: always((c) => c.openVideo("next")),
        PageDown: always((c) => c.openVideo("next")),
        "Shift+v": always((c) => c.openVideo("previous")),
        PageUp: always((c) => c.openVideo("previous")),
      },
    ],
    [
      "Enter",
      "For invited annotators: mark the video done and open the next, or unmark it",
      { Enter: once(finish) },
    ],
    ["/", "Find a video", { "/": always((c) => c.focus("search")) }],
  ],
  Faces: [
    [
      "↑, ↓",
      "Choose the face",
      {
        ArrowUp: repeating((c) => moving.nextFace(c.session, -1)),
        ArrowDown: repeating((c) => moving.nextFace(c.session, 1)),
      },
    ],
    [
      "1 to 9",
      "Choose it by number",
      Object.fromEntries(
        [1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => [n, once((c) => moving.faceNumbered(c.session, n))]),
      ),
    ],
    ["F", "Name its speaker", { f: once((c) => c.focus("speaker")) }],
    ["B", "Correct its box", { b: once((c) => toggleTool(c.session, "correct")) }],
    ["D", "Draw a face that was missed", { d: once((c) => toggleTool(c.session, "draw")) }],
    ["?", "This sheet", { "?": always((c) => c.focus("help")) }],
  ],
};

/** @type {Map<string, Command>} */
export const COMMANDS = new Map(
  Object.values(KEYS).flatMap((rows) => rows.flatMap(([, , commands]) => Object.entries(commands))),
);

/** The name of a key press in the table. @param {KeyboardEvent} event */
export function chord(event) {
  // With a Greek or Cyrillic layout, go by the key's place.
  const key =
    /^(?![a-z])\p{L}$/iu.test(event.key) && /^Key/.test(event.code) ? event.code.slice(3) : event.key;
  const letter = /^[a-z]$/i.test(key);
  // Shift and AltGr are often needed just to type a sign.
  if (key.length === 1 && !letter && key !== " ")
    return event.metaKey || (event.ctrlKey && !event.altKey) ? "" : key;
  if (event.altKey) return "";
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${letter ? key.toLowerCase() : key}`;
}
