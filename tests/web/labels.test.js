import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { Labels } from "../../dashboard/web/labeller/labels.js";

test("a refresh that is asked for during another ends only with a later answer", async (context) => {
  const requests = [];
  context.mock.method(globalThis, "fetch", () => new Promise((answer) => requests.push(answer)));
  globalThis.document = new EventTarget();
  const outbox = Object.assign(new EventTarget(), { keys: () => [] });
  const page = new AbortController();
  context.after(() => page.abort());
  const answer = async (revision) => {
    requests.shift()(Response.json({ project: "study", revision, problem: `revision ${revision}` }));
    await new Promise((done) => labels.addEventListener("contact", done, { once: true }));
    await setImmediate();
  };

  const labels = new Labels(1, "study", outbox, page.signal);
  await setImmediate();
  const seen = [labels.refresh(), labels.refresh()].map((done) => done.then(() => labels.problem));
  await answer(1);
  await answer(2);
  assert.deepEqual(await Promise.all(seen), ["revision 2", "revision 2"]);
  assert.equal(requests.length, 0);
});
