// Where a video element gets its playback copy from.

import { request } from "./api.js";

const MOST_WHOLE_BYTES = 4 << 20;

/**
 * A short video is fetched whole, so that all of it can be shown without the server. A longer one is streamed.
 * @param {string} path @param {AbortSignal} signal @returns {Promise<Blob | string>}
 */
export async function fetchPlayback(path, signal) {
  const { headers } = await request(path, { method: "HEAD", signal });
  const short = Number(headers.get("content-length") ?? Infinity) <= MOST_WHOLE_BYTES;
  return short ? (await request(path, { signal })).blob() : `/api/${path}`;
}
