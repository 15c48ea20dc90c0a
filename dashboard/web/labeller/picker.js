// Finding a video by typing part of its name or its speaker's.

import { explain, get } from "../core/api.js";
import { clamp } from "../core/clock.js";
import { find, make } from "../core/dom.js";

/**
 * Make the search field list the videos that match, and call `open` with the one that is taken.
 * @param {ParentNode} root @param {(video: number) => void} open @param {AbortSignal} signal
 */
export function attachPicker(root, open, signal) {
  const field = find(root, "search", HTMLInputElement);
  const list = find(root, "matches", HTMLElement);
  /** @type {{id: number, name: string}[]} */
  let videos = [];
  let current = 0;
  let nothing = "";
  let latest = Promise.resolve();

  /** @param {number} index */
  function take(index) {
    if (!videos[index]) return;
    open(videos[index].id);
    field.blur();
  }

  function show() {
    const rows = videos.map(({ name }, index) =>
      make(
        "li",
        { role: "option", ariaSelected: String(index === current), onpointerdown: () => take(index) },
        name,
      ),
    );
    list.replaceChildren(...(rows.length ? rows : [make("li", {}, nothing)]));
    list.hidden = !field.matches(":focus");
    rows[current]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const text = field.value;
    nothing = "No video matches.";
    const matches = await get(`videos?text=${encodeURIComponent(text)}`).catch((error) => {
      nothing = explain(error);
      return [];
    });
    if (text !== field.value) return;
    [videos, current] = [matches, 0];
    show();
  }

  for (const type of ["focus", "input"]) field.addEventListener(type, () => (latest = search()), { signal });
  field.addEventListener(
    "blur",
    () => {
      field.value = "";
      list.hidden = true;
    },
    { signal },
  );
  field.addEventListener(
    "keydown",
    (event) => {
      if (event.key === "Enter") void latest.then(() => take(current));
      const way = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!way) return;
      event.preventDefault();
      current = clamp(current + way, 0, videos.length - 1);
      show();
    },
    { signal },
  );
}
