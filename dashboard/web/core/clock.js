// The frame clock: when each frame is shown. Nothing here computes a frame as time × rate.

/**
 * Return the value, or the nearer bound if it lies outside them.
 * @param {number} value @param {number} least @param {number} most
 */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

/**
 * Return the first index below `length` that passes a test which, once passed, stays passed.
 * @param {number} length @param {(index: number) => boolean} passes
 */
export function bisect(length, passes) {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The times of one video's frames. */
export class Clock {
  /** @param {Float64Array} edges Each frame's start and then the last one's end, in seconds. */
  constructor(edges) {
    this.edges = edges;
    this.frames = edges.length - 1;
    this.duration = edges[this.frames];
  }

  /** Return the frame on screen at a time. @param {number} seconds */
  frameAt(seconds) {
    return Math.max(bisect(this.frames, (frame) => this.edges[frame] > seconds) - 1, 0);
  }

  /**
   * Return the frame that a browser means by a picture's time stamp. Chromium gives the frame's start, which
   * rounding may put a little early. After a seek, Firefox gives the time that was asked for.
   * @param {number} seconds
   */
  frameStamped(seconds) {
    const { edges } = this;
    const frame = bisect(this.frames, (some) => 0.2 * edges[some] + 0.8 * edges[some + 1] > seconds);
    return Math.min(frame, this.frames - 1);
  }

  /** Return the boundary between frames that is nearest to a time, from 0 to `frames`. @param {number} seconds */
  edgeNear(seconds) {
    return bisect(this.frames, (frame) => this.middle(frame) > seconds);
  }

  /** Return the middle of a frame's interval, in seconds. @param {number} frame */
  middle(frame) {
    return (this.edges[frame] + this.edges[frame + 1]) / 2;
  }
}

/** Write a time as a clock does, such as 1:02.50. @param {number} seconds @param {number} decimals */
export function timeText(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return minutes < 60
    ? `${minutes}:${rest}`
    : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}
