// Commands that change labels.

import { clamp } from "./clock.js";
import { at, crop, overlapping } from "./ranges.js";

/** @import { Brush } from "./brush.js" */
/** @import { Session } from "./session.js" */
/** @import { Label, Lane, Segment, Stroke } from "./types.js" */

/** Mark the selection; with none, paint for as long as the key is held.
 * @param {Session} session @param {Brush} brush @param {Label | null} label @param {string | null} key */
export function mark(session, brush, label, key) {
  const { lane, selection } = session;
  if (!lane) return session.say("There is no lane to label. Draw a face, or add a lane.", true);
  session.lastLabel = label ?? session.lastLabel;
  if (selection) {
    session.edit({ type: "paint", track: lane.id, strokes: [[...selection, label]] });
    session.select(null);
  } else if (key) brush.press(key, label);
  else session.say("Select some frames first, with I and O or by dragging.", true);
}

/** @param {Session} session */
export function restSilent(session) {
  const { lane, player } = session;
  if (!lane) return;
  const seen = lane.present.length ? lane.present : [[0, player.clock.frames]];
  session.edit({
    type: "paint",
    track: lane.id,
    strokes: seen.map(([start, stop]) => [start, stop, "silent"]),
    keep: true,
  });
}

/** Accept what is suggested in the selection, else at the playhead and then go on to the next; or all of the face's.
 * @param {Session} session @param {boolean} wholeFace */
export function accept(session, wholeFace) {
  const { lane, selection, player, suggestions } = session;
  if (!lane) return;
  const open = suggestions.openOn(lane);
  const here = overlapping(open, player.position, player.position + 1);
  const strokes = wholeFace ? open : selection ? crop(open, ...selection) : here;
  if (!strokes.length) return session.say("Nothing is suggested here that is not labelled already.", true);
  session.edit({ type: "paint", track: lane.id, strokes, keep: true, accepted_from: suggestions.source });
  const next =
    wholeFace || player.playing ? undefined : overlapping(open, strokes[strokes.length - 1][1], Infinity)[0];
  const walking = next && (!selection || session.marked?.picked);
  session.select(walking ? [next[0], next[1]] : null, true);
  if (walking) player.seek(next[0]);
}

/** Split the segment at the playhead, and select the later part. @param {Session} session */
export function split(session) {
  const { lane, player } = session;
  const segment = lane && at(lane.segments, player.position);
  if (!segment || segment[0] === player.position)
    return session.say("To split a segment, go to a frame inside it.", true);
  session.edit({ type: "split-segment", track: lane.id, frame: player.position });
  session.select([player.position, segment[1]], true);
}

/** Move an edge of the selection, or of the segment that is selected or at the playhead, and show the frame there.
 * @param {Session} session @param {0 | 1} side @param {number} frames */
export function nudge(session, side, frames) {
  const { lane, selection, player } = session;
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
    if (edge !== range[side]) session.edit({ type: "paint", track: lane.id, strokes: moved.strokes });
  }
  player.pause();
  session.select(side ? [range[0], edge] : [edge, range[1]], Boolean(isSegment || session.marked?.picked));
  player.seek(edge - side);
}

/** The strokes that move a boundary. Segments that share it both follow; none vanishes or runs over another.
 * @param {Lane} lane @param {number} from @param {number} to @param {number} frames */
export function movedEdge(lane, from, to, frames) {
  const before = overlapping(lane.segments, 0, from).at(-1);
  /** @type {Segment | undefined} */
  const after = overlapping(lane.segments, from, frames)[0];
  const left = before?.[1] === from ? before : undefined;
  const right = after?.[0] === from ? after : undefined;
  const edge = clamp(
    to,
    left ? left[0] + 1 : (before?.[1] ?? 0),
    right ? right[1] - 1 : (after?.[0] ?? frames),
  );
  /** @type {Stroke[]} */
  const strokes = edge === from ? [] : [[Math.min(edge, from), Math.max(edge, from), null]];
  if (left) strokes.push([left[0], edge, left[2]]);
  if (right) strokes.push([edge, right[1], right[2]]);
  return { edge, strokes };
}
