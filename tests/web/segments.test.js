// The vectors in segments.json, which test_segment_vectors.py gives to the server's code.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Clock } from "../../dashboard/web/core/clock.js";
import { afterEdit, savedPreview } from "../../dashboard/web/labeller/preview.js";
import { crop, gaps, replaced, spells } from "../../dashboard/web/core/ranges.js";

const VECTORS = JSON.parse(readFileSync(new URL("segments.json", import.meta.url), "utf8"));
const LETTERS = {
  S: ["speaking", ""],
  n: ["silent", ""],
  x: ["ignore", ""],
  A: ["speaking", "accepted lips"],
};

function segments(drawing) {
  let frame = 0;
  return drawing.match(/([^|])\1*/g).flatMap((run) => {
    frame += run.length;
    return run[0] === "." ? [] : [[frame - run.length, frame, ...LETTERS[run[0]]]];
  });
}

const withoutProvenance = (list) => list.map((segment) => segment.slice(0, 3));

function painted(pieces, { strokes }, keep) {
  const tracks = [{ id: 1, present: [[0, 10]], pieces }];
  const edit = { type: "paint", key: "k", track: 1, strokes: withoutProvenance(segments(strokes)), keep };
  return afterEdit(savedPreview(tracks, { undo: [], redo: [] }), edit).tracks[0].pieces;
}

const OPERATIONS = {
  crop: (list, { range }) => crop(list, ...range),
  erase: (list, { range }) => replaced(list, ...range, []),
  gaps: (list, { range }) => gaps(list, ...range).map((gap) => [...gap, ...LETTERS.x]),
  paint: (list, vector) => painted(list, vector, false),
  fill: (list, vector) => painted(list, vector, true),
  spells: (list) => withoutProvenance(spells(list)).map((spell) => [...spell, ""]),
};

for (const [name, operation] of Object.entries(OPERATIONS)) {
  for (const vector of VECTORS[name]) {
    test(`${name} ${JSON.stringify(vector)}`, () => {
      assert.deepEqual(operation(segments(vector.of), vector), segments(vector.is));
    });
  }
}

test("the clock names frames and edges where frames differ in length", () => {
  const clock = new Clock(Float64Array.from(VECTORS.clock.milliseconds, (time) => time / 1000));
  for (const method of ["frameAt", "edgeNear"]) {
    for (const [time, frame] of VECTORS.clock[method]) assert.equal(clock[method](time / 1000), frame);
  }
});
