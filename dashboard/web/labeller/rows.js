// Which lanes the timeline shows, when there is no room for all.

import { bisect } from "../core/clock.js";

/** @import { Lane } from "../core/types.js" */

/**
 * Return as many lanes as there is room for, in order: the chosen one, the people on screen, and then those that are
 * shown already, so that rows change only when they must. Otherwise whoever comes into view soonest goes first.
 * @param {Lane[]} lanes @param {Lane[]} shown @param {Lane | undefined} chosen @param {number} frame @param {number} room
 */
export function chooseRows(lanes, shown, chosen, frame, room) {
  if (lanes.length <= room) return lanes;
  const staying = new Set(shown.map((lane) => lane.id));
  const ranked = lanes.map((lane) => {
    const next = lane.present[bisect(lane.present.length, (index) => lane.present[index][1] > frame)];
    const wait = Math.max((next?.[0] ?? Number.MAX_SAFE_INTEGER) - frame, 0);
    return { lane, wait, need: lane === chosen ? 4 : 2 * Number(wait === 0) + Number(staying.has(lane.id)) };
  });
  ranked.sort((a, b) => b.need - a.need || a.wait - b.wait);
  const kept = new Set(ranked.slice(0, room).map(({ lane }) => lane));
  return lanes.filter((lane) => kept.has(lane));
}
