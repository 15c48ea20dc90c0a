// Commands that change tracks.

import { chosenTrack } from "./face-menu.js";

/** @import { Session } from "./session.js" */
/** @import { Box } from "../core/types.js" */

/**
 * Pause, and pick up or put down the tool that draws a face or corrects its box.
 * @param {Session} session @param {"draw" | "correct"} tool
 */
export function toggleTool(session, tool) {
  if (tool === "correct" && !session.lane?.present.length) return session.say("Choose a face first.", true);
  session.player.pause();
  session.tool = session.tool === tool ? null : tool;
  const hints = {
    draw: "Drag a box around the face, from hairline to chin. It is followed from this frame on.",
    correct:
      "Drag the box to move it, or drag elsewhere to draw it anew. With a selection, all of it is corrected.",
  };
  session.say(session.tool ? hints[tool] : "");
}

/** The selection if the playhead is within it. @param {Session} session */
function selectionHere(session) {
  const { selection, player } = session;
  return selection && selection[0] <= player.position && player.position < selection[1] ? selection : null;
}

/**
 * Give the chosen face this box at the playhead, or throughout the selection if the playhead is in it.
 * @param {Session} session @param {Box} box
 */
export function correctBox(session, box) {
  const frame = session.player.position;
  const [start, stop] = selectionHere(session) ?? [frame, frame + 1];
  const track = chosenTrack(session);
  if (track) session.edit({ type: "box", track: track.id, frame, start, stop, box });
}

/**
 * Have the server follow a drawn box from the playhead on, and choose the track that results.
 * @param {Session} session @param {Box} box
 */
export async function followBox(session, box) {
  const { player, labels } = session;
  const known = new Set(labels.tracks.map((track) => track.id));
  const range = { start: player.position, stop: selectionHere(session)?.[1] ?? player.clock.frames };
  await session.runJob("follow", { box, ...range });
  const added = labels.tracks.findLast((track) => !known.has(track.id));
  if (added) session.choose(added.id);
}
