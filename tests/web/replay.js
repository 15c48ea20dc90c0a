// Reads a video's state and some edits as JSON, and prints each track's labels as the labeller would show them after each edit.

import { readFileSync } from "node:fs";

import { afterEdit, savedPreview } from "../../dashboard/web/labeller/preview.js";
import { lanesOf } from "../../dashboard/web/labeller/lanes.js";

const { state, edits } = JSON.parse(readFileSync(0, "utf8"));
let preview = savedPreview(state.tracks, state.history);
const shown = edits.map((edit) => {
  preview = afterEdit(preview, edit);
  return preview.tracks.map((track) => [
    track.speaker,
    track.pieces,
    lanesOf([track])[0].segments.map((segment) => segment.slice(0, 3)),
  ]);
});
console.log(JSON.stringify(shown));
