// Commands that move the playhead, the selection or the choice of person.

import { clamp } from "../core/clock.js";
import { at, gaps } from "../core/ranges.js";

/** @import { Session } from "./session.js" */
/** @import { Lane, Range } from "../core/types.js" */

const NEXT_DIGIT_MS = 600;
let typed = { number: 0, at: -Infinity };

/** Play if the video is paused, and pause if it plays. @param {Session} session */
export function togglePlay(session) {
  const { player } = session;
  if (player.playing) return player.pause();
  // Otherwise a key that is held to paint would relabel the whole segment.
  if (session.marked?.picked && !player.loop) session.select(null);
  player.play();
}

/** Select from the frame shown. An end that is set and lies ahead stays. @param {Session} session */
export function selectFrom(session) {
  const { marked, player } = session;
  const stop = marked && !marked.picked && marked.stop > player.position ? marked.stop : null;
  session.select(stop === null ? null : [player.position, stop]);
  if (stop === null) session.inPoint = player.position;
}

/** Select through the frame shown: from the start that is set, else from where the last label ends. @param {Session} session */
export function selectThrough(session) {
  const { lane, player, inPoint, marked, selection } = session;
  if (inPoint !== null) return session.select(selection);
  const free = gaps(lane?.segments ?? [], 0, player.position + 1).at(-1);
  const start = marked?.start ?? (free?.[1] === player.position + 1 ? free[0] : player.position);
  session.select([Math.min(start, player.position), player.position + 1]);
}

/** Go to the next or the previous label or suggestion, and select it. @param {Session} session @param {1 | -1} way */
export function walk(session, way) {
  const { lane, player, marked } = session;
  if (!lane) return;
  const all = lane.segments.concat(session.suggestions.openOn(lane)).sort((a, b) => a[0] - b[0]);
  const neighbour =
    way > 0
      ? all.find(([start]) => (marked?.picked ? start > marked.start : start >= player.position))
      : all.findLast(([start]) => start < (marked?.picked ? marked.start : player.position));
  if (!neighbour) return session.say(`There is no ${way > 0 ? "later" : "earlier"} segment on this lane.`);
  session.select([neighbour[0], neighbour[1]], true);
  player.seek(neighbour[0]);
}

/**
 * Go to the next unlabelled frames: on this lane from here on, then on the others, then on this lane from the
 * start.
 * @param {Session} session
 */
export function nextUnlabelled(session) {
  const { lane, lanes, player } = session;
  const free = (/** @type {Lane} */ some) => some.present.flatMap((range) => gaps(some.segments, ...range));
  const ahead = lane && free(lane).find(([start]) => start > player.position);
  const index = lane ? lanes.indexOf(lane) + 1 : 0;
  const target = ahead
    ? lane
    : [...lanes.slice(index), ...lanes.slice(0, index)].find((some) => free(some).length);
  if (!target) return session.say("Everybody is fully labelled. V opens the next video.");
  session.select(null);
  session.choose(target.id);
  player.seek((ahead ?? free(target)[0])[0]);
}

/** Loop the selection, else the segment or suggestion at the playhead. @param {Session} session */
export function toggleLoop(session) {
  const { lane, player } = session;
  if (player.loop) {
    player.loop = null;
    return session.changed();
  }
  const segment =
    lane && (at(lane.segments, player.position) ?? at(session.suggestions.openOn(lane), player.position));
  /** @type {Range | null | undefined} */
  const range = session.selection ?? (segment && [segment[0], segment[1]]);
  if (!range) return session.say("Select some frames to loop.", true);
  session.select(range, session.selection ? session.marked?.picked : true);
  player.loop = range;
  player.seek(range[0]);
  player.play();
}

/** Choose the lane below the chosen one, or with -1 the one above. @param {Session} session @param {1 | -1} way */
export function nextLane(session, way) {
  const lanes = session.lanesInView;
  const lane = lanes[clamp(lanes.findIndex((some) => some === session.lane) + way, 0, lanes.length - 1)];
  if (lane) session.choose(lane.id);
}

/**
 * Choose the person with this number. A digit that quickly follows another goes on with it, if that makes somebody's
 * number. Return whether anybody has it.
 * @param {Session} session @param {number} digit
 */
export function personNumbered(session, digit) {
  const soon = performance.now() - typed.at < NEXT_DIGIT_MS;
  const numbers = soon ? [10 * typed.number + digit, digit] : [digit];
  const lanes = session.lanes.filter((lane) => lane.kind !== "off-screen");
  const [lane] = numbers.flatMap((wanted) => lanes.filter(({ number }) => number === wanted));
  typed = { number: lane?.number ?? numbers[0], at: performance.now() };
  if (lane) session.choose(lane.id);
  return Boolean(lane);
}

/**
 * Zoom the timeline about the playhead. A factor above 1 zooms in, and 0 shows the whole video.
 * @param {Session} session @param {number} factor
 */
export function zoom(session, factor) {
  session.view.zoom(factor, session.player.clock.middle(session.player.position));
  session.changed();
}
