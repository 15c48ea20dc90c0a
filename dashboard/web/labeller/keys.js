// Every key, in one table that also makes the help sheet and serves the buttons.

import { toggleTool } from "./faces.js";
import { accept, acceptAll, mark, nudge, restSilent, split, step } from "./labelling.js";
import * as moving from "./moving.js";

/** @import { Brush } from "./brush.js" */
/** @import { Session } from "./session.js" */
/** @import { Label } from "../core/types.js" */

/**
 * @typedef {object} Context
 * @property {Session} session
 * @property {Brush} brush
 * @property {string | null} key The physical key, which may be held; null for a button.
 * @property {(way: Way) => void} openVideo
 * @property {(what: "help" | "search" | "speaker" | "controls" | "people") => void} focus
 */
/** @typedef {{run: (context: Context) => void, repeats?: boolean, always?: boolean, needsPicture?: boolean}} Command `always` needs no video. */
/** @typedef {"next" | "previous" | "open"} Way An open video is one that the annotator has not marked done. */
/** @typedef {[shown: string, purpose: string, commands: Record<string, Command>]} Row */

/** @param {Command["run"]} run @returns {Command} */
const once = (run) => ({ run });
/** @param {Command["run"]} run @returns {Command} */
const repeating = (run) => ({ run, repeats: true });
/** @param {Command["run"]} run @returns {Command} */
const always = (run) => ({ run, always: true });
/** For what acts on the frame at the playhead. @param {Command} command @returns {Command} */
const sighted = (command) => ({ ...command, needsPicture: true });
/** @param {Label | null} label */
const marking = (label) => sighted(once((c) => mark(c.session, c.brush, label, c.key)));
/** @param {"undo" | "redo"} type */
const stepping = (type) =>
  repeating((c) => {
    c.brush.lift();
    if (c.session.marked?.picked) c.session.select(null);
    step(c.session, type);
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
  brush.lift();
  const { done, lanes } = session.labels;
  // A second press would otherwise finish the next video unseen.
  if (!done && !lanes.some((lane) => lane.segments.length))
    return session.say("This video has no labels yet. Shift+Enter marks it done all the same.", true);
  if (!done) session.edit({ type: "done", done: true });
  openVideo("open");
}

/** @param {Context} context */
function toggleDone({ session }) {
  if (session.settings.annotator) session.edit({ type: "done", done: !session.labels.done });
}

/** @type {Record<string, Row[]>} */
export const KEYS = {
  Label: [
    ["S", "Speaking: mark the selection, or hold to paint", { s: marking("speaking") }],
    [
      "Shift+S",
      "The same, also where this person is off screen",
      { "Shift+s": sighted(once((c) => mark(c.session, c.brush, "speaking", c.key, true))) },
    ],
    ["N", "Silent", { n: marking("silent") }],
    ["M", "Inaudible: the lips speak, nothing is heard", { m: marking("inaudible") }],
    ["X", "Ignore: never scored", { x: marking("ignore") }],
    ["E, Delete", "Erase", { e: marking(null), Delete: marking(null), Backspace: marking(null) }],
    ["R", "The rest of this person is silent", { r: once((c) => restSilent(c.session)) }],
    [
      "A",
      "Accept the suggestion here, or those selected",
      { a: sighted(once((c) => accept(c.session, false))) },
    ],
    [
      "Shift+A",
      "Accept all of this person's suggestions",
      { "Shift+a": once((c) => accept(c.session, true)) },
    ],
    ["Ctrl+A", "Accept everybody's confident suggestions", { "Ctrl+a": once((c) => acceptAll(c.session)) }],
    [
      "Ctrl+Enter",
      "Accept all of everybody's suggestions",
      { "Ctrl+Enter": once((c) => acceptAll(c.session, 0)) },
    ],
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
      {
        i: sighted(once((c) => moving.selectFrom(c.session))),
        o: sighted(once((c) => moving.selectThrough(c.session))),
      },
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
      {
        j: sighted(repeating((c) => nudge(c.session, 0, -1))),
        k: sighted(repeating((c) => nudge(c.session, 0, 1))),
      },
    ],
    [
      "Shift+J, K",
      "The same for the end",
      {
        "Shift+j": sighted(repeating((c) => nudge(c.session, 1, -1))),
        "Shift+k": sighted(repeating((c) => nudge(c.session, 1, 1))),
      },
    ],
    ["C", "Cut the segment in two at the playhead", { c: sighted(once((c) => split(c.session))) }],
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
        0: once((c) => moving.personNumbered(c.session, 0) || moving.zoom(c.session, 0)),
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
      "For invited annotators: mark the video done, and open the next that is not",
      { Enter: once(finish) },
    ],
    ["Shift+Enter", "Mark it done or not done, and stay", { "Shift+Enter": once(toggleDone) }],
    ["/", "Find a video", { "/": always((c) => c.focus("search")) }],
  ],
  People: [
    [
      "↑, ↓",
      "Choose the person",
      {
        ArrowUp: repeating((c) => moving.nextLane(c.session, -1)),
        ArrowDown: repeating((c) => moving.nextLane(c.session, 1)),
      },
    ],
    [
      "1 to 9",
      "Choose them by number; type 12 quickly for person 12",
      Object.fromEntries(
        [1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => [n, once((c) => moving.personNumbered(c.session, n))]),
      ),
    ],
    ["P", "See everybody, to name, join or part them", { p: once((c) => c.focus("people")) }],
    ["F", "Name this person", { f: once((c) => c.focus("speaker")) }],
    ["B", "Correct their box", { b: sighted(once((c) => toggleTool(c.session, "correct"))) }],
    ["D", "Draw a face that was missed", { d: sighted(once((c) => toggleTool(c.session, "draw"))) }],
    ["?", "This sheet", { "?": always((c) => c.focus("help")) }],
  ],
};

/** @type {Map<string, Command>} */
export const COMMANDS = new Map(
  Object.values(KEYS).flatMap((rows) => rows.flatMap(([, , commands]) => Object.entries(commands))),
);
