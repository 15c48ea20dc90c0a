// What the server will make of edits that it has not confirmed yet, undo and redo included.

import { crop, gaps, overlapping, replaced, spells, uncovered } from "../core/ranges.js";
import { OFF_SCREEN } from "../core/types.js";

/** @import { Edit, History, Lane, Patch, SavedStep, Segment } from "../core/types.js" */
/** @typedef {(lanes: Lane[]) => Lane[]} Revision */
/** @typedef {{key: string, summary: string, undo: Revision | null, redo: Revision | null}} Step Null cannot be shown. */
/**
 * @typedef {object} Preview
 * @property {Lane[]} lanes
 * @property {Step[]} undo What the next presses of undo reach, in that order.
 * @property {Step[]} redo
 * @property {boolean} blind Whether an undo or redo is waiting that only the server can show.
 */

/**
 * Return the preview of what the server has stored, with no edit waiting.
 * @param {Lane[]} lanes @param {History} history @returns {Preview}
 */
export function savedPreview(lanes, history) {
  /** @param {SavedStep} step @returns {Step} */
  const shown = ({ key, summary, patches }) => ({
    key,
    summary,
    undo: patches && ((some) => patched(some, patches[0])),
    redo: patches && ((some) => patched(some, patches[1])),
  });
  return { lanes, undo: history.undo.map(shown), redo: history.redo.map(shown), blind: false };
}

/**
 * Return the preview once one more edit has been made.
 * @param {Preview} before @param {Edit} edit @returns {Preview}
 */
export function afterEdit(before, edit) {
  if (edit.type === "done") return before;
  if (edit.type === "undo" || edit.type === "redo") {
    const [step, ...rest] = before[edit.type];
    if (!step || step.key !== (edit.target ?? step.key)) return before;
    const revise = before.blind ? null : step[edit.type];
    const lanes = revise?.(before.lanes) ?? before.lanes;
    return edit.type === "undo"
      ? { lanes, blind: !revise, undo: rest, redo: [step, ...before.redo] }
      : { lanes, blind: !revise, undo: [step, ...before.undo], redo: rest };
  }
  const lanes = edited(before.lanes, edit);
  const step = { key: edit.key, summary: "the last edit", undo: () => before.lanes, redo: () => lanes };
  return { lanes, blind: before.blind, undo: [step, ...before.undo], redo: [] };
}

/** Return the lanes with the server's patches applied in order. @param {Lane[]} lanes @param {Patch[]} patches */
export function patched(lanes, patches) {
  return patches.reduce(
    (some, patch) =>
      "speaker" in patch
        ? renamed(some, patch.track, patch.speaker)
        : relabelled(some, patch.track, ({ pieces }) =>
            replaced(pieces, patch.start, patch.stop, patch.pieces),
          ),
    lanes,
  );
}

/**
 * Return the parts of ordered segments in which the lane's face is in view.
 * @param {Lane} lane @param {Segment[]} segments
 */
export function inView(lane, segments) {
  return lane.id === OFF_SCREEN ? segments : uncovered(segments, gaps(lane.present, 0, Infinity));
}

/** Return the lane's labels on frames in which its face is not in view. @param {Lane} lane */
export function outOfView(lane) {
  const absent = lane.id === OFF_SCREEN ? [] : gaps(lane.present, 0, Infinity);
  return absent.flatMap((range) => crop(lane.segments, ...range));
}

/** Edits to boxes and tracks show only once the server has made them. @param {Lane[]} lanes @param {Edit} edit */
function edited(lanes, edit) {
  if (edit.type === "speaker") return renamed(lanes, edit.track, edit.name.trim() || null);
  if (edit.type === "split-segment") {
    return relabelled(lanes, edit.track, ({ pieces }) =>
      replaced(joinedAt(pieces, new Set([edit.instead_of])), edit.frame, edit.frame, []),
    );
  }
  if (edit.type === "review" && edit.label)
    return edited(lanes, { ...edit, type: "paint", strokes: [[edit.start, edit.stop, edit.label]] });
  return edit.type === "paint" ? relabelled(lanes, edit.track, (lane) => painted(lane, edit)) : lanes;
}

/** @param {Lane} lane @param {Edit & {type: "paint"}} edit */
function painted(lane, { strokes, keep, accepted_from: method, suggested }) {
  const keeps = keep || Boolean(method);
  const erased = strokes.reduce(
    (list, [start, stop, label]) => (label || keeps ? list : replaced(list, start, stop, [])),
    lane.pieces,
  );
  const [first, last] = method ? (suggested ?? [0, Infinity]) : [0, 0];
  const drawn = strokes.flatMap(([start, stop, label]) => (label ? [segment(start, stop, label, "")] : []));
  const accepted = crop(drawn, first, last).map(([a, b, label]) =>
    segment(a, b, label, `accepted ${method}`),
  );
  const wanted = inView(lane, replaced(drawn, first, last, accepted));
  const laid = keeps ? uncovered(wanted, erased) : wanted;
  if (!laid.length) return erased;
  const near = overlapping(erased, laid[0][0] - 1, laid[laid.length - 1][1] + 1);
  const mixed = uncovered(near, laid)
    .concat(laid)
    .sort((a, b) => a[0] - b[0]);
  const edges = new Set(laid.flatMap(([start, stop]) => [start, stop]));
  return replaced(erased, mixed[0][0], mixed[mixed.length - 1][1], joinedAt(mixed, edges));
}

/** @param {Segment} fields */
function segment(...fields) {
  return fields;
}

/** Join the neighbours that meet at these frames and are just alike. @param {Segment[]} pieces @param {Set<unknown>} edges */
function joinedAt(pieces, edges) {
  /** @type {Segment[]} */
  const joined = [];
  for (const piece of pieces) {
    const [start, stop, label, provenance] = piece;
    const last = joined.at(-1);
    if (edges.has(start) && last?.[1] === start && last[2] === label && last[3] === provenance)
      joined[joined.length - 1] = [last[0], stop, label, provenance];
    else joined.push(piece);
  }
  return joined;
}

/** @param {Lane[]} lanes @param {number} track @param {string | null} speaker */
function renamed(lanes, track, speaker) {
  return lanes.map((lane) => (lane.id === track ? { ...lane, speaker } : lane));
}

/** @param {Lane[]} lanes @param {number} track @param {(lane: Lane) => Segment[]} change */
function relabelled(lanes, track, change) {
  return lanes.map((lane) => {
    if (lane.id !== track) return lane;
    const pieces = change(lane);
    return { ...lane, pieces, segments: spells(pieces) };
  });
}
