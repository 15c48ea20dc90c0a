// What this browser remembers between visits.

/**
 * Return what was remembered under this name, or `otherwise` if nothing was.
 * @template T @param {string} name @param {T} otherwise @returns {T}
 */
export function recall(name, otherwise) {
  return JSON.parse(localStorage.getItem(`vvad/${name}`) ?? "null") ?? otherwise;
}

/**
 * Keep a value for later visits, if the browser's storage has room.
 * @param {string} name @param {unknown} value
 */
export function remember(name, value) {
  try {
    localStorage.setItem(`vvad/${name}`, JSON.stringify(value));
  } catch {
    // The storage is full, and waiting edits have the better claim to it.
  }
}
