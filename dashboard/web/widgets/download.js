// A finished export. The browser fetches it by itself, once, straight from the server's disk.

import { make } from "../core/dom.js";

/** @import { Component } from "../core/types.js" */

/**
 * Show a link to the file, and follow it unless this tab has done so already.
 * @param {Component<{address: string, name: string, size: number}>} component
 */
export function mount({ data: { address, name, size }, parentElement }) {
  const amount = size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
  const link = make("a", { href: address, download: name }, `${name} (${amount})`);
  const line = make("p", {}, "Ready: ", link);
  line.style.cssText = "margin: 0; font: 16px var(--st-font); color: var(--st-text-color)";
  link.style.color = "var(--st-primary-color)";
  parentElement.querySelector("p")?.remove();
  parentElement.append(line);
  if (sessionStorage.getItem("vvad/downloaded") !== address) link.click();
  sessionStorage.setItem("vvad/downloaded", address);
}
