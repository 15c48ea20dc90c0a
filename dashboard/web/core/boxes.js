// Face boxes, fetched a block of frames at a time so that a long video opens at once.

import { get } from "./api.js";

/** @import { Box } from "./types.js" */
/** @typedef {{track: number, start: number, boxes: Box[]}} Span */

const BLOCK = 1024;
const MOST_BLOCKS = 24;

/** One video's face boxes. It calls `arrived` whenever more of them have come. */
export class Boxes {
  /** @type {Map<number, {revision: number, spans: Span[]}>} */
  #blocks = new Map();
  #video;
  #arrived;
  revision = 0;

  /** @param {number} video @param {() => void} arrived */
  constructor(video, arrived) {
    this.#video = video;
    this.#arrived = arrived;
  }

  /**
   * Return the frame's boxes by track, as far as they are known, and fetch those around it.
   * @param {number} frame
   */
  at(frame) {
    /** @type {Map<number, Box>} */
    const byTrack = new Map();
    for (const { track, start, boxes } of this.#block(frame)) {
      if (boxes[frame - start]) byTrack.set(track, boxes[frame - start]);
    }
    this.#block(frame + BLOCK / 4);
    this.#block(Math.max(frame - BLOCK / 4, 0));
    return byTrack;
  }

  /** @param {number} frame */
  #block(frame) {
    const start = frame - (frame % BLOCK);
    const block = this.#blocks.get(start) ?? { revision: -1, spans: [] };
    this.#blocks.delete(start);
    this.#blocks.set(start, block);
    [...this.#blocks.keys()].slice(0, -MOST_BLOCKS).forEach((oldest) => this.#blocks.delete(oldest));
    if (block.revision !== this.revision) {
      const asked = (block.revision = this.revision);
      get(`videos/${this.#video}/boxes?start=${start}&stop=${start + BLOCK}`).then(
        (spans) => {
          if (block.revision === asked) block.spans = spans;
          this.#arrived();
        },
        () => setTimeout(() => (block.revision = -1), 1000),
      );
    }
    return block.spans;
  }
}
