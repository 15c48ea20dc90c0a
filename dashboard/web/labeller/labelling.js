// Commands that change labels.

import { clamp } from "../core/clock.js";
import { outOfView } from "./lanes.js";
import { at, crop, overlapping } from "../core/ranges.js";
import { OFF_SCREEN } from "../core/types.js";

/** @import { Brush } from "./brush.js" */
/** @import { Session } from "./session.js" */
/** @import { Label, Lane, Range, Segment, Stroke, TrackStrokes } from "../core/types.js" */

/** Mark the selection; with none, paint for as long as the key is held.
 * @param {Session} session @param {Brush} brush @param {Label | null} label @param {string | null} key
 * @param {boolean} [offScreen] Whether it also goes where the person is not in view. */
export function mark(session, brush, label, key, offScreen = false) {
  const { lane, selection } = session;
  if (!lane) return session.say("There is no lane to label. Draw a face, or add a lane.", true);
  session.lastLabel = label ?? session.lastLabel;
  if (selection) {
    const also = offScreen ? claimed(session, lane, selection) : [];
    session.paint(lane.id, [[...selection, label]], { offScreen, also });
    session.select(null);
  } else if (key) brush.press(key, label, offScreen);
  else session.say("Select some frames first, with I and O or by dragging.", true);
}

/**
 * Return the stroke that takes the selection off the off-screen lane, if it is one of that lane's segments.
 * @param {Session} session @param {Lane} lane @param {Range} selection @returns {TrackStrokes[]}
 */
function claimed(session, lane, [start, stop]) {
  const unseen = session.labels.laneOf(OFF_SCREEN);
  const segment = unseen?.kind === "off-screen" && unseen !== lane ? at(unseen.segments, start) : undefined;
  return segment?.[0] === start && segment[1] === stop
    ? [{ track: OFF_SCREEN, strokes: [[start, stop, null]] }]
    : [];
}

/** Label as silent every frame of the chosen lane that has no label yet. @param {Session} session */
export function restSilent(session) {
  const { lane, player } = session;
  if (lane) session.paint(lane.id, [[0, player.clock.frames, "silent"]], { keep: true });
}

/** Erase the chosen lane's labels on the frames in which its face is not in view. @param {Session} session */
export function eraseOutOfView(session) {
  const shares = (session.lane?.tracks ?? []).flatMap((track) => {
    const strokes = outOfView(track).map(([start, stop]) => /** @type {Stroke} */ ([start, stop, null]));
    return strokes.length ? [{ track: track.id, strokes }] : [];
  });
  if (shares.length) session.paintTracks(shares);
}

/** Take back, or make again, the edit that the page shows as the latest. @param {Session} session @param {"undo" | "redo"} type */
export function step(session, type) {
  const { preview, offline } = session.labels;
  const [next] = preview[type];
  const shows = next?.[type] && !preview.blind;
  if (!next && !offline) return session.say(`Nothing to ${type}.`);
  // A press that shows nothing gets repeated, so it must not wait for the server.
  if (!shows && (offline || session.outbox.overdue))
    return session.say(`Nothing was changed. To ${type} more, the server must be running.`, true);
  session.edit({ type, target: next.key });
  session.say(
    `${type === "undo" ? "Undoing" : "Redoing"}: ${next.summary}${shows ? "" : ", once the server answers"}`,
  );
}

/** Accept what is suggested in the selection, else at the playhead and then go on to the next; or all of the person's.
 * @param {Session} session @param {boolean} wholeLane */
export function accept(session, wholeLane) {
  const { lane, selection, player, suggestions } = session;
  if (!lane) return;
  const open = suggestions.openOn(lane);
  const here = overlapping(open, player.position, player.position + 1);
  const moved = wholeLane ? undefined : session.marked?.suggestion;
  /** @type {Segment[]} */
  const strokes = wholeLane
    ? open
    : !selection
      ? here
      : moved
        ? [[...selection, moved[2]]]
        : crop(open, ...selection);
  if (!strokes.length) {
    const reason = suggestions.loading
      ? "The suggestions are not ready yet, so nothing was accepted."
      : "Nothing is suggested here that is not labelled already.";
    return session.say(reason, true);
  }
  /** @type {Range | undefined} */
  const suggested = moved && [moved[0], moved[1]];
  session.paint(lane.id, strokes, { keep: true, accepted_from: suggestions.source, suggested });
  const next =
    wholeLane || player.playing ? undefined : crop(open, strokes[strokes.length - 1][1], Infinity)[0];
  const walking = next && (!selection || session.marked?.picked);
  session.select(walking ? [next[0], next[1]] : null, true);
  if (walking) player.seek(next[0]);
}

/** Have the server accept suggestions for the whole video, as one edit.
 * @param {Session} session @param {number} [confidence] The least that they need, in place of the server's default. */
export function acceptAll(session, confidence) {
  const { suggestions, settings } = session;
  if (settings.annotator) return;
  if (!suggestions.source) return session.say("Choose where suggestions come from first.", true);
  void session.runJob("accept", { source: suggestions.source, confidence });
}

/** Split the segment at the playhead, and select the later part. @param {Session} session */
export function split(session) {
  const { lane, player } = session;
  const segment = lane && at(lane.segments, player.position);
  if (!segment || segment[0] === player.position)
    return session.say("To split a segment, go to a frame inside it.", true);
  cut(session, lane, player.position);
  session.select([player.position, segment[1]], true);
}

/** @param {Session} session @param {Lane} lane @param {number} frame @param {number} [earlier] A cut that moves there. */
function cut(session, lane, frame, earlier) {
  const track = holder(lane, earlier ?? frame)?.id;
  if (track !== undefined && track >= 0)
    session.edit({ type: "split-segment", track, frame, instead_of: earlier });
}

/** Return the track that has the lane's label at this frame. @param {Lane} lane @param {number} frame */
function holder(lane, frame) {
  return lane.tracks.find((track) => at(track.pieces, frame));
}

/** Move an edge of the selection, or of the segment that is selected or at the playhead, and show the frame there.
 * @param {Session} session @param {0 | 1} side @param {number} frames */
export function nudge(session, side, frames) {
  const { lane, marked, selection, player } = session;
  const segment = lane && at(lane.segments, selection?.[0] ?? player.position);
  const isSegment =
    segment &&
    (!selection || (session.marked?.picked && selection[1] === segment[1] && selection[0] === segment[0]));
  const range = isSegment ? segment : selection;
  if (!lane || !range) return session.say("Go to a segment, or select some frames, to move an edge.", true);
  const [least, most] = side ? [range[0] + 1, player.clock.frames] : [0, range[1] - 1];
  let edge = clamp(range[side] + frames, least, most);
  if (isSegment) {
    const moved = movedEdge(lane, range[side], edge, player.clock.frames);
    edge = moved.edge;
    commitEdge(session, lane, range[side], moved);
  }
  const offered = marked?.picked && !isSegment ? at(session.suggestions.openOn(lane), range[0]) : undefined;
  const suggestion = marked?.suggestion ?? offered;
  player.pause();
  session.select(side ? [range[0], edge] : [edge, range[1]], Boolean(isSegment || marked?.picked));
  if (session.marked && !isSegment) session.marked.suggestion = suggestion;
  player.seek(edge - side);
}

/**
 * Return where a boundary can go, and the stroke over the frames that change hands. No other frame is touched, so
 * the rest keep their provenance. Segments that share the boundary both follow; none vanishes or runs over
 * another.
 * @param {Lane} lane @param {number} from @param {number} to @param {number} frames
 */
export function movedEdge(lane, from, to, frames) {
  const before = overlapping(lane.segments, 0, from).at(-1);
  /** @type {Segment | undefined} */
  const after = overlapping(lane.segments, from, frames)[0];
  const left = before?.[1] === from ? before : undefined;
  const right = after?.[0] === from ? after : undefined;
  const free = clamp(
    to,
    left ? left[0] + 1 : (before?.[1] ?? 0),
    right ? right[1] - 1 : (after?.[0] ?? frames),
  );
  const isCut = left?.[2] === right?.[2];
  // A cut is kept by one track, so it cannot move into another shot.
  const shot = isCut ? at(holder(lane, from)?.present ?? [], from) : undefined;
  const inShot = shot && lane.tracks.length > 1 ? [shot[0] + 1, shot[1] - 1] : [0, frames];
  const [least, most] = left && right ? inShot : reach(lane, from);
  const edge = clamp(free, least, most);
  const label = (edge > from ? left : right)?.[2] ?? null;
  /** @type {Stroke} */
  const stroke = [Math.min(edge, from), Math.max(edge, from), label];
  return { edge, stroke, isCut };
}

/** How far an edge can go before its face is out of view. One that is out of view already can only shrink.
 * @param {Lane} lane @param {number} edge @returns {Range} */
function reach(lane, edge) {
  if (lane.kind === "off-screen") return [0, Infinity];
  const [start, stop] = overlapping(lane.present, edge - 1, edge + 1)[0] ?? [edge, edge];
  return at(lane.segments, edge) ? [start, Infinity] : [0, stop];
}

/**
 * Store the move of a boundary that `movedEdge` worked out.
 * @param {Session} session @param {Lane} lane @param {number} from @param {ReturnType<typeof movedEdge>} moved
 */
export function commitEdge(session, lane, from, { edge, stroke, isCut }) {
  if (edge === from) return;
  if (isCut) cut(session, lane, edge, from);
  else session.paint(lane.id, [stroke]);
}
