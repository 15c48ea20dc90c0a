// Reads a video's state and some edits as JSON, and prints each lane's labels as the labeller would show them after each edit.

import { readFileSync } from "node:fs";

import { afterEdit, savedPreview } from "../../dashboard/web/labeller/preview.js";
import { spells } from "../../dashboard/web/core/ranges.js";

const { state, edits } = JSON.parse(readFileSync(0, "utf8"));
const lanes = state.lanes.map((lane) => ({ ...lane, segments: spells(lane.pieces) }));
let preview = savedPreview(lanes, state.history);
const shown = edits.map((edit) => {
  preview = afterEdit(preview, edit);
  return preview.lanes.map(({ speaker, pieces, segments }) => [
    speaker,
    pieces,
    segments.map((s) => s.slice(0, 3)),
  ]);
});
console.log(JSON.stringify(shown));
