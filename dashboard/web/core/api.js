// Calls to the server.

const TIMEOUT_MS = 15000;
const JOB_POLL_MS = 200;

/** The server answered, and said no. Any other failure means that it could not be reached. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Call the API at this path, and return its response. One that is not OK throws a `Refusal`.
 * @param {string} path @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(`/api/${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.error ?? `The server answered ${response.status}.`, response.status);
}

/** Fetch JSON from the API. @param {string} path @returns {Promise<any>} */
export async function get(path) {
  return (await request(path)).json();
}

/**
 * Send JSON to the API, and return its answer.
 * @param {string} path @param {unknown} [body] @returns {Promise<any>}
 */
export async function post(path, body = {}) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** Fetch binary data from the API. @param {string} path */
export async function getBytes(path) {
  return (await request(path)).arrayBuffer();
}

/** Wait for this long. @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Return what to tell the person about a call that failed. @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? error.message : "The server cannot be reached.";
}

/**
 * Return how a background job stands. While the server is away it counts as running, since a restart resumes it.
 * @param {number} job
 * @returns {Promise<{state: string, message: string, share?: number}>}
 */
export function jobState(job) {
  return get(`jobs/${job}`).catch((error) =>
    error instanceof Refusal && error.status < 500
      ? { state: "failed", message: error.message }
      : { state: "running", message: "Waiting for the server…" },
  );
}

/**
 * Wait for a background job.
 * @param {number} job
 * @param {(progress: string) => void} report
 * @param {AbortSignal} signal
 * @returns {Promise<string>} What it had to say. A job that failed or was cancelled throws.
 */
export async function waitForJob(job, report, signal) {
  for (; !signal.aborted; await pause(JOB_POLL_MS)) {
    const answer = await jobState(job);
    if (answer.state === "done") return answer.message;
    if (answer.state !== "running") throw new Refusal(answer.message || "Cancelled.", 409);
    if (!signal.aborted) report(answer.message);
  }
  throw new Refusal("Cancelled.", 409);
}
