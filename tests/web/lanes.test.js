// A person's lane, checked frame by frame on random people.

import assert from "node:assert/strict";
import { test } from "node:test";

import { lanesOf, shareOut } from "../../dashboard/web/labeller/lanes.js";
import { personNumbered } from "../../dashboard/web/labeller/moving.js";
import { afterEdit, savedPreview } from "../../dashboard/web/labeller/preview.js";
import { chooseRows } from "../../dashboard/web/labeller/rows.js";

const FRAMES = 60;
const frames = Array.from({ length: FRAMES }, (_, frame) => frame);
const holding = (list, frame) => list.find(([start, stop]) => start <= frame && frame < stop);

function seeded(seed) {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

/** Shots of five frames, each of one of these people. */
function cast(draw, people) {
  return Array.from({ length: FRAMES / 5 }, (_, shot) => ({
    id: shot + 1,
    kind: "face",
    person: draw(people) + 1,
    present: [[5 * shot, 5 * shot + 5]],
    pieces: [],
  }));
}

test("strokes on a lane label the person's frames, and nobody else's", () => {
  for (let seed = 1; seed <= 40; seed++) {
    const draw = seeded(seed * 7919);
    const faces = cast(draw, 3);
    const expected = new Map();
    let preview = savedPreview(faces, { undo: [], redo: [] });
    let lanes = lanesOf(faces);
    for (let n = 0; n < 25; n++) {
      const lane = lanes[draw(lanes.length)];
      const [start, label, offScreen] = [draw(FRAMES), ["speaking", "silent", null][draw(3)], draw(4) === 0];
      const stop = Math.min(start + 1 + draw(20), FRAMES);
      for (const frame of frames.slice(start, stop))
        if (!label || offScreen || faces[Math.floor(frame / 5)].person === lane.number)
          expected.set(`${lane.number} ${frame}`, label ?? undefined);
      const [first, ...also] = shareOut(lane, [[start, stop, label]], offScreen);
      if (first) preview = afterEdit(preview, { type: "paint", key: `${n}`, ...first, also });
      lanes = lanesOf(preview.tracks, lanes);
      for (const { number, segments, strays } of lanes) {
        assert.deepEqual(
          frames.map((frame) => holding(segments, frame)?.[2]),
          frames.map((frame) => expected.get(`${number} ${frame}`)),
        );
        assert.deepEqual(strays, []);
      }
    }
  }
});

test("a label that runs over a cut is one segment, and a cut that somebody made stays", () => {
  const speaking = (start, stop) => [start, stop, "speaking", ""];
  const [lane] = lanesOf([
    { id: 1, kind: "face", person: 1, present: [[0, 9]], pieces: [speaking(0, 3), speaking(3, 9)] },
    { id: 2, kind: "face", person: 1, present: [[9, 20]], pieces: [speaking(9, 12)] },
  ]);
  assert.deepEqual(
    lane.segments.map(([start, stop]) => `${start}-${stop}`),
    ["0-3", "3-12"],
  );
});

test("the rows always hold the chosen person and whoever is on screen, and otherwise stay as they are", () => {
  for (let seed = 1; seed <= 20; seed++) {
    const lanes = lanesOf(cast(seeded(seed * 7919), 9));
    const chosen = lanes.at(-1);
    let rows = chooseRows(lanes, [], chosen, 0, 3);
    for (const frame of frames) {
      const [before, seen] = [rows, lanes.find((lane) => holding(lane.present, frame))];
      rows = chooseRows(lanes, before, chosen, frame, 3);
      assert.ok(rows.length === 3 && rows.includes(chosen) && rows.includes(seen));
      if (before.includes(seen)) assert.deepEqual(rows, before);
    }
  }
});

test("digits that follow quickly make one number, if somebody has it", (context) => {
  let now = 0;
  context.mock.method(performance, "now", () => now);
  const chosen = [];
  const lanes = [1, 2, 12, 30].map((number) => ({ id: number, number, kind: "face" }));
  for (const [wait, digit] of [
    [0, 1],
    [100, 2],
    [100, 1],
    [900, 2],
    [100, 2],
    [900, 3],
    [100, 0],
    [900, 0],
  ]) {
    now += wait;
    personNumbered({ lanes, choose: (id) => chosen.push(id) }, digit);
  }
  assert.deepEqual(chosen, [1, 12, 1, 2, 2, 30]);
});
