// The "Faces and lanes" menu. It acts on the chosen person's track at the playhead.

import { eraseOutOfView } from "./labelling.js";
import { laneTitle, trackAt } from "./lanes.js";
import { overlapping } from "../core/ranges.js";
import { OFF_SCREEN } from "../core/types.js";

/** @import { Session } from "./session.js" */
/** @import { Track } from "../core/types.js" */

/** Return the chosen person's track that is in view, or nearest to it. @param {Session} session */
export function chosenTrack({ lane, player }) {
  return lane && trackAt(lane, player.position);
}

/** Return the menu's values and texts. @param {Session} session */
export function faceMenu(session) {
  const { lane, lanes, labels } = session;
  const track = chosenTrack(session);
  /** @type {[string, string][]} */
  const options = [["", "Faces and lanes…"]];
  if (lane?.strays.length)
    options.push(["erase", `Erase the labels where ${laneTitle(lane).toLowerCase()} is not in view`]);
  const owner = !session.settings.annotator;
  if (owner && track && track.kind !== "off-screen") {
    const title = track.kind === "face" ? `face ${track.number}` : "whole frame";
    options.push(["split-face", `Split ${title} at the playhead`], ["remove", `Remove ${title}`]);
    const frames = session.view.frames;
    const near = (/** @type {Track} */ other) =>
      other !== track && other.kind === track.kind && overlapping(other.present, ...frames).length;
    for (const { id, number, speaker } of labels.tracks.filter(near))
      options.push([`merge ${id}`, `Merge ${title} into face ${number}${speaker ? ` (${speaker})` : ""}`]);
  }
  for (const { id, number } of (owner && labels.video?.removed) || [])
    options.push([`restore ${id}`, `Bring back face ${number}`]);
  if (!lanes.some((some) => some.tracks.some(({ id }) => id === OFF_SCREEN)))
    options.push(["off-screen", "Add a lane for off-screen speech"]);
  if (owner && !lanes.some((some) => some.kind === "whole-frame"))
    options.push(["whole-frame", "Add a whole-frame lane"]);
  return options;
}

/** Do what the option with this value says. @param {Session} session @param {string} value */
export function runFaceMenu(session, value) {
  const [action, other] = value.split(" ");
  const track = chosenTrack(session)?.id ?? OFF_SCREEN;
  if (action === "off-screen") session.choose(OFF_SCREEN);
  else if (action === "whole-frame") session.edit({ type: action });
  else if (action === "erase") eraseOutOfView(session);
  else if (action === "remove") session.edit({ type: action, track });
  else if (action === "restore") session.edit({ type: action, track: Number(other) });
  else if (action === "merge") session.edit({ type: action, track, into: Number(other) });
  else if (action === "split-face")
    session.keys.add(() => session.edit({ type: action, track, frame: session.player.position }), true);
}
