// One lane for each person, made of their tracks.

import { crop, gaps, inOrder, overlapping, spells, uncovered, union } from "../core/ranges.js";
import { inView } from "./preview.js";

/** @import { Lane, Range, Segment, Stroke, Track, TrackStrokes } from "../core/types.js" */

/**
 * Return the people's lanes by number, with those who are never in view last.
 * @param {Track[]} tracks @param {Lane[]} [earlier] Each of these is kept if its tracks are unchanged.
 */
export function lanesOf(tracks, earlier = []) {
  const known = new Map(earlier.map((lane) => [lane.number, lane]));
  const unseen = (/** @type {Lane} */ lane) => Number(lane.kind === "off-screen");
  return [...Map.groupBy(tracks, (track) => track.person)]
    .map(([person, theirs]) => {
      const lane = known.get(person);
      const same = lane?.tracks.length === theirs.length && lane.tracks.every((t, n) => t === theirs[n]);
      return same ? lane : laneOf(theirs);
    })
    .sort((a, b) => unseen(a) - unseen(b) || (a.number || Infinity) - (b.number || Infinity));
}

/** @param {Track[]} tracks @returns {Lane} */
function laneOf(tracks) {
  const { id, kind, person, speaker } = tracks.find((track) => track.kind !== "off-screen") ?? tracks[0];
  /** With the track in its provenance, a label that runs over a cut is shown as one segment. */
  const marked = (/** @type {(track: Track) => Segment[]} */ part) =>
    inOrder(
      tracks.flatMap((track) =>
        part(track).map(([a, b, label, how]) => /** @type {Segment} */ ([a, b, label, `${how} ${track.id}`])),
      ),
    );
  const seen = marked((track) => inView(track, track.pieces));
  const strays = uncovered(marked(outOfView), seen);
  return {
    id,
    number: person,
    kind,
    speaker,
    tracks,
    present: union(tracks.flatMap((track) => track.present)),
    segments: spells(strays.length ? inOrder(seen.concat(strays)) : seen),
    strays,
  };
}

/** Return the track's labels on frames in which its face is not in view. @param {Track} track */
export function outOfView(track) {
  const absent = track.kind === "off-screen" ? [] : gaps(track.present, 0, Infinity);
  return absent.flatMap((range) => crop(track.pieces, ...range));
}

/** Return what the page calls a lane, such as "Person 2". @param {Lane} lane */
export function laneTitle({ kind, number }) {
  return { face: `Person ${number}`, "whole-frame": "Whole frame", "off-screen": "Off screen" }[kind];
}

/** Return the lane's track that has a box at this frame, else the nearest one. @param {Lane} lane @param {number} frame */
export function trackAt(lane, frame) {
  const distance = (/** @type {Track} */ { present }) =>
    Math.min(...present.map(([start, stop]) => Math.max(start - frame, frame - stop + 1, 0)));
  return lane.tracks.reduce((nearest, track) => (distance(track) < distance(nearest) ? track : nearest));
}

/**
 * Share a lane's strokes out among its tracks. A label goes to whichever is in view, and erasing to all.
 * @param {Lane} lane @param {Stroke[]} strokes Those that erase come first.
 * @param {boolean} [offScreen] Whether a label also goes where the person is not in view.
 * @returns {TrackStrokes[]}
 */
export function shareOut(lane, strokes, offScreen = false) {
  const drawn = /** @type {Segment[]} */ (strokes.filter(([, , label]) => label));
  const erasing = strokes.filter(([, , label]) => !label);
  const unseen = offScreen || lane.kind === "off-screen" ? uncovered(drawn, lane.present) : [];
  const voice = lane.tracks.find((track) => track.kind === "off-screen");
  const reaches = (/** @type {(Range | Segment)[]} */ list, /** @type {Stroke} */ [start, stop]) =>
    overlapping(list, start, stop).length > 0;
  const shares = lane.tracks.map((track) => {
    // Two people who were joined may each have had a track for their off-screen speech.
    const spare = track.kind === "off-screen" && track !== voice;
    const covered = spare ? unseen.map(([start, stop]) => /** @type {Stroke} */ ([start, stop, null])) : [];
    const erased = [...erasing, ...covered].filter(
      (stroke) => lane.tracks.length === 1 || reaches(track.pieces, stroke) || reaches(track.present, stroke),
    );
    const laid = track === voice ? unseen : spare ? [] : inView(track, drawn);
    return addressed(track.id, [...erased, ...laid]);
  });
  return [...shares, addressed(-lane.id, voice ? [] : unseen)].filter((share) => share.strokes.length);
}

/** @param {number} id As in `Track`. @param {Stroke[]} strokes @returns {TrackStrokes} */
function addressed(id, strokes) {
  const plain = strokes.map(([start, stop, label]) => /** @type {Stroke} */ ([start, stop, label]));
  return id < 0 ? { track: -id, off_screen: true, strokes: plain } : { track: id, strokes: plain };
}
