// What the server will make of edits that it has not confirmed yet, undo and redo included.

import { crop, overlapping, replaced, uncovered } from "../core/ranges.js";

/** @import { Edit, History, Patch, SavedStep, Segment, Stroke, Track } from "../core/types.js" */
/** @typedef {(tracks: Track[]) => Track[]} Revision */
/** @typedef {{key: string, summary: string, undo: Revision | null, redo: Revision | null}} Step Null cannot be shown. */
/**
 * @typedef {object} Preview
 * @property {Track[]} tracks
 * @property {Step[]} undo What the next presses of undo reach, in that order.
 * @property {Step[]} redo
 * @property {boolean} blind Whether an undo or redo is waiting that only the server can show.
 */

/**
 * Return the preview of what the server has stored, with no edit waiting.
 * @param {Track[]} tracks @param {History} history @returns {Preview}
 */
export function savedPreview(tracks, history) {
  /** @param {SavedStep} step @returns {Step} */
  const shown = ({ key, summary, patches }) => ({
    key,
    summary,
    undo: patches && ((some) => patched(some, patches[0])),
    redo: patches && ((some) => patched(some, patches[1])),
  });
  return { tracks, undo: history.undo.map(shown), redo: history.redo.map(shown), blind: false };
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
    const tracks = revise?.(before.tracks) ?? before.tracks;
    return edit.type === "undo"
      ? { tracks, blind: !revise, undo: rest, redo: [step, ...before.redo] }
      : { tracks, blind: !revise, undo: [step, ...before.undo], redo: rest };
  }
  const tracks = edited(before.tracks, edit);
  const step = { key: edit.key, summary: "the last edit", undo: () => before.tracks, redo: () => tracks };
  return { tracks, blind: before.blind, undo: [step, ...before.undo], redo: [] };
}

/** Return the tracks with the server's patches applied in order. @param {Track[]} tracks @param {Patch[]} patches */
export function patched(tracks, patches) {
  return revised(tracks, patches, (track, patch) =>
    "speaker" in patch
      ? { speaker: patch.speaker }
      : { pieces: replaced(track.pieces, patch.start, patch.stop, patch.pieces) },
  );
}

/**
 * Return the parts of ordered segments in which a track's face, or a lane's person, is in view.
 * @param {Pick<Track, "kind" | "present">} track @param {Segment[]} segments
 */
export function inView({ kind, present }, segments) {
  return kind === "off-screen" ? segments : present.flatMap((range) => crop(segments, ...range));
}

/**
 * Edits to boxes, and to whose a track is, show only once the server has made them.
 * @param {Track[]} tracks @param {Edit} edit @returns {Track[]}
 */
function edited(tracks, edit) {
  if (edit.type === "speaker") {
    const named = [edit.track, ...(edit.others ?? [])].map((track) => ({ track }));
    return revised(tracks, named, () => ({ speaker: edit.name.trim() || null }));
  }
  if (edit.type === "split-segment") {
    return revised(tracks, [edit], ({ pieces }) => ({
      pieces: replaced(joinedAt(pieces, new Set([edit.instead_of])), edit.frame, edit.frame, []),
    }));
  }
  if (edit.type === "review" && edit.label)
    return edited(tracks, { ...edit, type: "paint", strokes: [[edit.start, edit.stop, edit.label]] });
  if (edit.type !== "paint") return tracks;
  const all = [...tracks];
  const shares = [edit, ...(edit.also ?? [])].map(({ track, strokes, off_screen }) => ({
    track: off_screen ? voiceOf(all, track) : track,
    strokes,
  }));
  return revised(all, shares, (track, { strokes }) => ({ pieces: painted(track, strokes, edit) }));
}

/**
 * Return the id of the off-screen track of a face's person, which is added to `tracks` if they have none.
 * @param {Track[]} tracks @param {number} id
 */
function voiceOf(tracks, id) {
  const face = tracks.find((track) => track.id === id);
  const voice = tracks.find(({ kind, person }) => kind === "off-screen" && person === face?.person);
  if (face && !voice) tracks.push({ ...face, id: -id, kind: "off-screen", present: [], pieces: [] });
  return voice?.id ?? -id;
}

/** @param {Track} track @param {Stroke[]} strokes @param {Edit & {type: "paint"}} edit */
function painted(track, strokes, { keep, accepted_from: method, suggested }) {
  const keeps = keep || Boolean(method);
  const erased = strokes.reduce(
    (list, [start, stop, label]) => (label || keeps ? list : replaced(list, start, stop, [])),
    track.pieces,
  );
  const [first, last] = method ? (suggested ?? [0, Infinity]) : [0, 0];
  const drawn = strokes.flatMap(([start, stop, label]) => (label ? [segment(start, stop, label, "")] : []));
  const accepted = crop(drawn, first, last).map(([a, b, label]) =>
    segment(a, b, label, `accepted ${method}`),
  );
  const wanted = inView(track, replaced(drawn, first, last, accepted));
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

/**
 * Return the tracks with each change made to the one that it names. The rest stay the same objects.
 * @template {{track: number}} Change
 * @param {Track[]} tracks @param {Change[]} changes @param {(track: Track, change: Change) => Partial<Track>} make
 */
function revised(tracks, changes, make) {
  const byTrack = Map.groupBy(changes, (change) => change.track);
  return tracks.map(
    (track) =>
      byTrack.get(track.id)?.reduce((some, change) => ({ ...some, ...make(some, change) }), track) ?? track,
  );
}
