// What this browser remembers between visits.

/** @template T @param {string} name @param {T} otherwise @returns {T} */
export function recall(name, otherwise) {
  return JSON.parse(localStorage.getItem(`vvad/${name}`) ?? "null") ?? otherwise;
}

/** @param {string} name @param {unknown} value */
export function remember(name, value) {
  try {
    localStorage.setItem(`vvad/${name}`, JSON.stringify(value));
  } catch {
    // The storage is full, and waiting edits have the better claim to it.
  }
}
