// Ordered lists of frame ranges. The server decides what is stored; these only find and preview.

import { bisect } from "./clock.js";

/** @import { Range, Segment } from "./types.js" */

/**
 * Return those of the list that overlap a range, whole.
 * @template {Range | Segment} T @param {T[]} list @param {number} start @param {number} stop
 */
export function overlapping(list, start, stop) {
  const first = bisect(list.length, (index) => list[index][1] > start);
  return list.slice(
    first,
    bisect(list.length, (index) => list[index][0] >= stop),
  );
}

/**
 * Return the one of the list that holds this frame, if any does.
 * @template {Range | Segment} T @param {T[]} list @param {number} frame @returns {T | undefined}
 */
export function at(list, frame) {
  return overlapping(list, frame, frame + 1)[0];
}

/**
 * Return the parts within a range.
 * @param {Segment[]} segments @param {number} start @param {number} stop @returns {Segment[]}
 */
export function crop(segments, start, stop) {
  if (start >= stop) return [];
  return overlapping(segments, start, stop).map((whole) => {
    const [a, b, ...rest] = whole;
    return a >= start && b <= stop ? whole : [Math.max(a, start), Math.min(b, stop), ...rest];
  });
}

/**
 * Return the ranges that the list leaves free.
 * @param {(Range | Segment)[]} list @param {number} start @param {number} stop
 */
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

/**
 * Return the parts of `segments` that `covers` leaves free.
 * @param {Segment[]} segments @param {(Range | Segment)[]} covers @returns {Segment[]}
 */
export function uncovered(segments, covers) {
  return segments.flatMap(([start, stop, ...rest]) =>
    gaps(covers, start, stop).map(([a, b]) => /** @type {Segment} */ ([a, b, ...rest])),
  );
}

/** Return the frames that any of these ranges holds. They may be in any order. @param {Range[]} ranges */
export function union(ranges) {
  /** @type {Range[]} */
  const joined = [];
  for (const [start, stop] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], stop);
    else joined.push([start, stop]);
  }
  return joined;
}

/** Put segments in order. Where two overlap, the earlier keeps the frames. @param {Segment[]} segments */
export function inOrder(segments) {
  let reached = 0;
  return segments
    .toSorted((a, b) => a[0] - b[0])
    .flatMap((segment) => {
      const free = segment[0] >= reached ? [segment] : crop([segment], reached, Infinity);
      reached = Math.max(reached, segment[1]);
      return free;
    });
}

/**
 * Join neighbours with one label where only their provenance parts them, as `vvad.timeline.spells` does.
 * @param {Segment[]} pieces
 */
export function spells(pieces) {
  /** @type {Segment[]} */
  const joined = [];
  pieces.forEach((piece, index) => {
    const last = pieces[index - 1];
    if (last?.[1] === piece[0] && last[2] === piece[2] && last[3] !== piece[3])
      joined[joined.length - 1] = [joined[joined.length - 1][0], piece[1], piece[2]];
    else joined.push(piece);
  });
  return joined;
}

/**
 * Return the list with what lies in a range replaced.
 * @param {Segment[]} segments @param {number} start @param {number} stop @param {Segment[]} inside
 */
export function replaced(segments, start, stop, inside) {
  const first = bisect(segments.length, (index) => segments[index][1] > start);
  const last = bisect(segments.length, (index) => segments[index][0] >= stop);
  const cut = segments.slice(first, last);
  return segments
    .slice(0, first)
    .concat(crop(cut, 0, start), inside, crop(cut, stop, Infinity), segments.slice(last));
}

/**
 * Return the segments for drawing from afar: those too small to see are made one with the one before them.
 * @param {Segment[]} segments @param {(edge: number) => number} pixel
 */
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
