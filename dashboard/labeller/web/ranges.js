// Ordered lists of frame ranges. The server decides what is stored; these only find and preview.

import { bisect } from "./clock.js";

/** @import { Range, Segment } from "./types.js" */

/** Those that overlap a range, whole.
 * @template {Range | Segment} T @param {T[]} list @param {number} start @param {number} stop */
export function overlapping(list, start, stop) {
  const first = bisect(list.length, (index) => list[index][1] > start);
  return list.slice(
    first,
    bisect(list.length, (index) => list[index][0] >= stop),
  );
}

/** @template {Range | Segment} T @param {T[]} list @param {number} frame @returns {T | undefined} */
export function at(list, frame) {
  return overlapping(list, frame, frame + 1)[0];
}

/** The parts within a range. @param {Segment[]} segments @param {number} start @param {number} stop @returns {Segment[]} */
export function crop(segments, start, stop) {
  if (start >= stop) return [];
  return overlapping(segments, start, stop).map(([a, b, label]) => [
    Math.max(a, start),
    Math.min(b, stop),
    label,
  ]);
}

/** The ranges that the list leaves free. @param {(Range | Segment)[]} list @param {number} start @param {number} stop */
export function gaps(list, start, stop) {
  /** @type {Range[]} */
  const free = [];
  let from = start;
  for (const [a, b] of overlapping(list, start, stop)) {
    if (a > from) free.push([from, a]);
    from = b;
  }
  if (from < stop) free.push([from, stop]);
  return free;
}

/** The parts of `segments` that `covers` leaves free. @param {Segment[]} segments @param {Segment[]} covers @returns {Segment[]} */
export function uncovered(segments, covers) {
  return segments.flatMap(([start, stop, label]) =>
    gaps(covers, start, stop).map(([a, b]) => /** @type {Segment} */ ([a, b, label])),
  );
}

/** The list with what lies in a range replaced.
 * @param {Segment[]} segments @param {number} start @param {number} stop @param {Segment[]} inside */
export function replaced(segments, start, stop, inside) {
  return crop(segments, 0, start).concat(inside, crop(segments, stop, Infinity));
}

/** For drawing from afar: segments too small to see are drawn as one with the one before them.
 * @param {Segment[]} segments @param {(edge: number) => number} pixel */
export function thinned(segments, pixel) {
  /** @type {Segment[]} */
  const shown = [];
  for (const [start, stop, label] of segments) {
    const last = shown.at(-1);
    if (last && pixel(stop) - pixel(last[0]) < 2) last[1] = stop;
    else shown.push([start, stop, label]);
  }
  return shown;
}
