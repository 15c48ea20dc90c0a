// Where a video element gets its playback copy from.

import { request } from "./api.js";

const MOST_WHOLE_BYTES = 4 << 20;

/**
 * A short video is fetched whole, so that all of it can be shown without the server. A longer one is streamed.
 * @param {string} path @param {AbortSignal} signal @returns {Promise<Blob | string>}
 */
export async function fetchPlayback(path, signal) {
  const response = await request(path, { signal });
  if (Number(response.headers.get("content-length") ?? Infinity) <= MOST_WHOLE_BYTES) return response.blob();
  void response.body?.cancel();
  return `/api/${path}`;
}
