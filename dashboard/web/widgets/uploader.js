// Uploading videos, by the button or by dropping them on it. Each streams from disk to disk.

import { explain, post, request } from "../core/api.js";
import { make } from "../core/dom.js";

/** @import { Component } from "../core/types.js" */

const STYLE = `
label { display: block; box-sizing: border-box; min-height: 40px; padding: 9px 12px; border: 1px dashed var(--st-gray-color);
  border-radius: 8px; font: 14px/20px var(--st-font); color: var(--st-text-color); text-align: center; cursor: pointer; }
label:hover, label:focus-within { border-color: var(--st-primary-color); }
input { position: absolute; width: 1px; opacity: 0; }`;
const INVITATION = "Or upload files: click, or drop them here";

/**
 * Show the button that takes files, unless it is there already.
 * @param {Component<{accept: string[]}>} component
 */
export function mount({ data, parentElement, setTriggerValue }) {
  if (parentElement.querySelector("label")) return;
  const status = make("span", { role: "status" }, INVITATION);
  const input = make("input", { type: "file", multiple: true, accept: data.accept.join() });
  const label = make("label", {}, status, input);

  /** @param {File[]} files */
  async function upload(files) {
    /** @type {string[]} */
    const faults = [];
    for (const [index, file] of files.entries()) {
      status.textContent = `Uploading ${index + 1} of ${files.length}: ${file.name}`;
      await request(`uploads?name=${encodeURIComponent(file.name)}`, {
        method: "PUT",
        body: file,
        signal: null,
      }).catch((error) => faults.push(explain(error)));
    }
    if (faults.length < files.length) await post("uploads/add").catch((error) => faults.push(explain(error)));
    status.textContent = faults.join(" ") || INVITATION;
    input.value = "";
    setTriggerValue("done", Date.now());
  }

  input.onchange = () => upload([...(input.files ?? [])]);
  label.ondragover = (event) => event.preventDefault();
  label.ondrop = (event) => {
    event.preventDefault();
    void upload([...(event.dataTransfer?.files ?? [])]);
  };
  parentElement.append(make("style", { textContent: STYLE }), label);
}
