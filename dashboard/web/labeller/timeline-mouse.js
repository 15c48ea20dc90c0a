// The mouse on the timeline: scrub, create, select, move edges, zoom and pan.

import { drag } from "../core/dom.js";
import { commitEdge, movedEdge } from "./labelling.js";
import { at, overlapping } from "../core/ranges.js";

/** @import { Session } from "./session.js" */
/** @import { Timeline } from "./timeline.js" */
/** @import { Lane, Range } from "../core/types.js" */

const GRIP_PIXELS = 5;
const SNAP_PIXELS = 7;

/**
 * Make the mouse on the timeline and its overview act on the session, until that ends.
 * @param {Timeline} timeline @param {Session} session
 */
export function attachMouse(timeline, session) {
  const { canvas, overview } = timeline;
  const { player, view, signal } = session;
  // Not `offsetX`, which changes its origin once the event has left the shadow tree.
  const frameUnder = (/** @type {MouseEvent} */ event) =>
    player.clock.frameAt(timeline.seconds(event.clientX - canvas.getBoundingClientRect().left));

  /** @param {number[]} edges @param {number} x @param {number} reach @returns {number | undefined} */
  function nearest(edges, x, reach) {
    const distance = (/** @type {number} */ edge) => Math.abs(timeline.x(edge) - x);
    return edges.filter((edge) => distance(edge) <= reach).sort((a, b) => distance(a) - distance(b))[0];
  }

  /** @param {Lane | undefined} lane @param {number} x */
  function gripped(lane, x) {
    return nearest(
      overlapping(lane?.segments ?? [], ...view.frames).flatMap(([start, stop]) => [start, stop]),
      x,
      GRIP_PIXELS,
    );
  }

  /** Edges snap to the playhead and to other edges, of labels and of suggestions, unless Alt is held.
   * @param {number} [draggedEdge] */
  function snapper(draggedEdge) {
    const lists = timeline.rows.flatMap((lane) => [
      lane.segments,
      session.suggestions.openOn(lane),
      lane.present,
    ]);
    const edges = lists.flatMap((list) =>
      overlapping(/** @type {Range[]} */ (list), ...view.frames).flatMap(([start, stop]) => [start, stop]),
    );
    const targets = [...edges, player.position].filter((edge) => edge !== draggedEdge);
    return (/** @type {MouseEvent} */ event) =>
      (event.altKey ? undefined : nearest(targets, event.offsetX, SNAP_PIXELS)) ??
      player.clock.edgeNear(timeline.seconds(event.offsetX));
  }

  function dropDraft() {
    session.draft = null;
    session.changed();
  }

  function commitDraft() {
    if (session.draft) session.paint(session.draft.track, session.draft.strokes);
  }

  /** @param {PointerEvent} down @param {Lane} lane */
  function click(down, lane) {
    const frame = frameUnder(down);
    const segment = at(lane.segments, frame) ?? at(session.suggestions.openOn(lane), frame);
    // While it plays, a click only seeks: the next key is held to paint, not to relabel the segment.
    const picks = segment && (!player.playing || player.loop);
    session.select(picks ? [segment[0], segment[1]] : null, true);
    player.seek(frame);
  }

  /** @param {PointerEvent} down @param {Lane} lane @param {number} from */
  function dragEdge(down, lane, from) {
    const snap = snapper(from);
    let moved = movedEdge(lane, from, from, player.clock.frames);
    const move = (/** @type {PointerEvent} */ event) => {
      moved = movedEdge(lane, from, snap(event), player.clock.frames);
      session.draft = moved.edge === from ? null : { track: lane.id, strokes: [moved.stroke] };
      session.select(null);
      player.step(moved.edge - player.position);
    };
    drag(
      down,
      move,
      (dragged) => (dragged ? commitEdge(session, lane, from, moved) : click(down, lane)),
      dropDraft,
    );
  }

  /** On unlabelled frames this creates a segment; on labelled ones, or with Shift, it only selects.
   * @param {PointerEvent} down @param {Lane} lane */
  function dragRange(down, lane) {
    const snap = snapper();
    const anchor = snap(down);
    const creates = !down.shiftKey && !at(lane.segments, frameUnder(down));
    const move = (/** @type {PointerEvent} */ event) => {
      const edge = snap(event);
      /** @type {Range | null} */
      const range = edge === anchor ? null : [Math.min(anchor, edge), Math.max(anchor, edge)];
      session.draft = creates && range ? { track: lane.id, strokes: [[...range, session.lastLabel]] } : null;
      session.select(range, creates);
      player.step(edge - Number(edge > anchor) - player.position);
    };
    drag(down, move, (moved) => (moved ? commitDraft() : click(down, lane)), dropDraft);
  }

  canvas.addEventListener(
    "pointerdown",
    (down) => {
      if (down.button || !session.ready) return;
      const lane = timeline.laneAt(down.offsetY);
      if (!lane) {
        player.seek(frameUnder(down));
        return drag(
          down,
          (event) => player.seek(frameUnder(event)),
          () => {},
        );
      }
      session.choose(lane.id);
      const edge = down.shiftKey ? undefined : gripped(lane, down.offsetX);
      if (edge === undefined) dragRange(down, lane);
      else dragEdge(down, lane, edge);
    },
    { signal },
  );

  canvas.addEventListener(
    "pointermove",
    (event) => {
      if (!event.buttons)
        canvas.style.cursor =
          gripped(timeline.laneAt(event.offsetY), event.offsetX) === undefined ? "" : "ew-resize";
    },
    { signal },
  );

  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixelsPerDelta = event.deltaMode ? 30 : 1;
      const sideways = event.shiftKey
        ? event.deltaX + event.deltaY
        : Math.abs(event.deltaX) > Math.abs(event.deltaY)
          ? event.deltaX
          : 0;
      if (sideways) view.panTo(view.start + ((sideways * pixelsPerDelta) / timeline.width) * view.span);
      else
        view.zoom(
          Math.exp(-event.deltaY * pixelsPerDelta * (event.ctrlKey ? 0.01 : 0.003)),
          timeline.seconds(event.offsetX),
        );
      session.changed();
    },
    { signal, passive: false },
  );

  overview.addEventListener(
    "pointerdown",
    (down) => {
      const go = (/** @type {PointerEvent} */ event) => {
        const seconds = (event.offsetX / overview.clientWidth) * player.clock.duration;
        view.panTo(seconds - view.span / 2);
        player.seek(player.clock.frameAt(seconds));
      };
      go(down);
      drag(down, go, () => {});
    },
    { signal },
  );
}
