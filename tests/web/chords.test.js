import assert from "node:assert/strict";
import { test } from "node:test";

import { chord } from "../../dashboard/web/core/chords.js";

const PRESSES = {
  US: [
    ["s", "KeyS", "", "s"],
    ["A", "KeyA", "shift", "Shift+a"],
    ["!", "Digit1", "shift", "!"],
    ["+", "Equal", "ctrl", ""],
  ],
  Russian: [
    ["ы", "KeyS", "", "s"],
    ["х", "BracketLeft", "", "["],
    ["ъ", "BracketRight", "", "]"],
    [".", "Slash", "", "/"],
    ["Я", "KeyZ", "ctrl shift", "Ctrl+Shift+z"],
  ],
  Thai: [
    ["ื", "KeyN", "", "n"],
    ["่", "KeyJ", "", "j"],
    ["๋", "KeyJ", "shift", "Shift+j"],
    ["บ", "BracketLeft", "", "["],
    ["ๅ", "Digit1", "", "1"],
    ["(", "KeyZ", "ctrl shift", "Ctrl+Shift+z"],
  ],
  Hindi: [
    ["े", "KeyS", "", "s"],
    ["ं", "KeyX", "", "x"],
    ["़", "BracketRight", "", "]"],
    ["२", "Digit2", "", "2"],
    ["य़", "Slash", "shift", "?"],
  ],
  Dvorak: [
    ["s", "Semicolon", "", "s"],
    [".", "KeyE", "", "."],
  ],
  German: [
    ["z", "KeyY", "ctrl", "Ctrl+z"],
    ["[", "Digit8", "ctrl alt", "["],
  ],
};

for (const [layout, presses] of Object.entries(PRESSES)) {
  test(`the keys have their names on a ${layout} keyboard`, () => {
    for (const [key, code, held, name] of presses) {
      const [shiftKey, ctrlKey, altKey] = ["shift", "ctrl", "alt"].map((word) => held.includes(word));
      assert.equal(chord({ key, code, shiftKey, ctrlKey, altKey, metaKey: false }), name);
    }
  });
}
