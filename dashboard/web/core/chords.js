// Naming a key press in the same way on every keyboard layout.

/** What a US keyboard has in these places. @type {Record<string, string>} */
const SIGNS = { BracketLeft: "[", BracketRight: "]", Minus: "-", Equal: "=", Slash: "/" };

/**
 * Name a key press, such as "s", "Ctrl+Shift+z", "[" or "Shift+Tab". The name is empty for a press that belongs to
 * the browser.
 * @param {Pick<KeyboardEvent, "key" | "code" | "shiftKey" | "ctrlKey" | "metaKey" | "altKey">} event
 */
export function chord(event) {
  const key = latin(event);
  const letter = /^[a-z]$/i.test(key);
  // Shift and AltGr are often needed just to type a sign.
  if (key.length === 1 && !letter && key !== " ")
    return event.metaKey || (event.ctrlKey && !event.altKey) ? "" : key;
  if (event.altKey) return "";
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${letter ? key.toLowerCase() : key}`;
}

/**
 * A key that types a Latin letter or a plain sign means that. One that types anything else, such as a Cyrillic
 * letter or a Thai vowel mark, means what a US keyboard has in its place.
 * @param {Parameters<typeof chord>[0]} event
 */
function latin({ key, code, shiftKey, ctrlKey, metaKey }) {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? (shiftKey && code === "Slash" ? "?" : SIGNS[code]);
  const foreign = key === "Dead" || /[^ -~]/.test(key);
  // Russian has a full stop where "/" is, and Thai has "(" on Shift+Z.
  const displaced =
    (code === "Slash" && key === ".") || (code === "KeyZ" && key === "(" && (ctrlKey || metaKey));
  return (foreign || displaced) && place ? place : key;
}
