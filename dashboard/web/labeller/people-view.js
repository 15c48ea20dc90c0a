// The People view: each person as a row of face pictures, in which they are named, joined and parted.

import { get } from "../core/api.js";
import { chord } from "../core/chords.js";
import { clamp } from "../core/clock.js";
import { find, write } from "../core/dom.js";
import { step } from "./labelling.js";
import { onTracks } from "./name-field.js";
import { PersonRow } from "./person-row.js";

/** @import { Session } from "./session.js" */
/** @import { Lane, Track } from "../core/types.js" */

/** Presses that come sooner are a double press, which would act on a face that has only just come into place. */
const SETTLE_MS = 350;
const HINT =
  "Click pictures to pick them, or drag them to another row. A person's title stands for all of theirs.";

/** A dialog over the labeller. Its edits share the labeller's history. */
export class PeopleView {
  /** The ids of the tracks that are picked. @type {Set<number>} */
  picked = new Set();
  /** By the id of a person's lane, the speaker from another video whom they look like. @type {Map<number, string>} */
  offers = new Map();
  /** @type {Map<number, PersonRow>} */
  #rows = new Map();
  /** Where the keys are, for when what had them goes. */
  #spot = { row: 0, column: 0 };
  #acted = 0;
  /** The row that pictures are being dragged over. @type {PersonRow | undefined} */
  #target;
  #root;
  #dialog;
  #list;

  /** @param {HTMLElement} root @param {Session} session */
  constructor(root, session) {
    const { signal } = session;
    this.session = session;
    this.#root = root;
    this.#dialog = find(root, "people", HTMLDialogElement);
    this.#list = find(root, "people-rows", HTMLElement);
    this.#list.replaceChildren();
    this.#dialog.addEventListener("keydown", (event) => this.#keyDown(event), { signal });
    this.#dialog.addEventListener("click", (event) => this.#click(event), { signal });
    this.#dialog.addEventListener("focusin", () => (this.#spot = this.#focused() ?? this.#spot), { signal });
    this.#dialog.addEventListener("close", () => find(root, "show-people", HTMLElement).blur(), { signal });
    session.addEventListener("change", () => this.#draw());
    signal.addEventListener("abort", () => this.#dialog.close());
    find(root, "speaker", HTMLElement).addEventListener("focus", () => void this.#fetchNames(), { signal });
  }

  /** Show the view, ready for the first name that is missing. */
  open() {
    if (this.session.settings.annotator) return;
    this.session.player.pause();
    this.session.say("");
    this.picked.clear();
    this.#dialog.showModal();
    this.#draw();
    this.nameNext(0);
    void this.#fetchNames();
  }

  /** Go to the name of the first person from this row on who has none, else to the pictures. @param {number} from */
  nameNext(from) {
    const rows = this.#shown();
    const row = rows.slice(from).find(({ lane }) => !lane.speaker);
    if (row) row.field.focus();
    else this.#focus(clamp(from - 1, 0, rows.length - 1), 0);
  }

  /** Pick these tracks, or if all are picked already, put them down. @param {Track[]} tracks */
  pick(tracks) {
    const all = tracks.every(({ id }) => this.picked.has(id));
    for (const { id } of tracks) this.picked[all ? "delete" : "add"](id);
    this.session.changed();
  }

  /** Drag these tracks, with any that they are picked among, over the row at this height. @param {Track[]} tracks @param {number} y */
  carry(tracks, y) {
    if (!tracks.every(({ id }) => this.picked.has(id))) {
      this.picked.clear();
      this.pick(tracks);
    }
    const holds = (/** @type {Element} */ element) => {
      const { top, bottom } = element.getBoundingClientRect();
      return top <= y && y < bottom;
    };
    this.#target?.element.classList.remove("target");
    this.#target = holds(this.#list) ? this.#shown().find(({ element }) => holds(element)) : undefined;
    this.#target?.element.classList.add("target");
  }

  /** Give what is being dragged to the person under it. */
  drop() {
    if (this.#target) this.giveTo(this.#target.lane);
  }

  /** Give the picked tracks to this person. @param {Lane} lane */
  giveTo(lane) {
    const tracks = this.#pickedTracks().filter((track) => !lane.tracks.includes(track));
    if (!tracks.length) return this.session.say("First pick the pictures of another row.", true);
    this.#edit(tracks, { type: "move", to: lane.id });
  }

  /** Leave the view for the first frame of this track. @param {Track | undefined} track */
  visit(track) {
    if (!track) return;
    this.#dialog.close();
    this.session.choose(track.id);
    this.session.player.seek(track.present[0][0]);
  }

  #shown() {
    return [...this.#rows.values()];
  }

  #pickedTracks() {
    return this.session.labels.tracks.filter(({ id }) => this.picked.has(id));
  }

  /** Return the track of the picture that the keys are on. The keys rest on a title, where a stray one must do nothing. */
  #pointedAt() {
    const spot = this.#focused();
    return spot?.column ? this.#shown()[spot.row].pictured[spot.column - 1] : undefined;
  }

  /** What a command acts on: the picked tracks, else the one that the keys are on. */
  #wanted() {
    const track = performance.now() - this.#acted > SETTLE_MS && this.#pointedAt();
    return track && !this.picked.size ? [track] : this.#pickedTracks();
  }

  /** @param {Track[]} tracks @param {{type: "move", to: number | null} | {type: "remove"}} intent */
  #edit(tracks, intent) {
    if (!tracks.length) return this.session.say("First pick some pictures.", true);
    // Only the server can show the result, and a press that shows nothing gets repeated.
    if (this.session.labels.offline)
      return this.session.say(
        "Nothing was changed. To move or remove faces, the server must be running.",
        true,
      );
    this.#acted = performance.now();
    this.picked.clear();
    this.session.edit({ ...intent, ...onTracks(tracks) });
  }

  /** Return what each key does. The buttons name their keys. @returns {Record<string, () => void>} */
  #commands() {
    const { session } = this;
    const { row, column } = this.#spot;
    const here = this.#shown()[row];
    const wanted = this.#wanted();
    const onePerson = wanted.every(({ person }) => person === wanted[0].person);
    const faces = wanted.filter(({ kind }) => kind !== "off-screen");
    return {
      ArrowUp: () => this.#focus(row - 1, column),
      ArrowDown: () => this.#focus(row + 1, column),
      ArrowLeft: () => this.#focus(row, column - 1),
      ArrowRight: () => this.#focus(row, column + 1),
      j: () => here && this.giveTo(here.lane),
      n: () => this.#edit(wanted, { type: "move", to: null }),
      x: () => this.#edit(faces, { type: "remove" }),
      y: () =>
        onePerson
          ? this.#edit(wanted, { type: "move", to: wanted[0]?.id })
          : session.say("To confirm pictures, pick those of one row.", true),
      f: () => here?.field.select(),
      g: () => this.visit(this.#pointedAt()),
      close: () => this.#dialog.close(),
      "Ctrl+z": () => step(session, "undo"),
      "Ctrl+Shift+z": () => step(session, "redo"),
      "Ctrl+y": () => step(session, "redo"),
      regroup: () => void session.runJob("group").then(() => this.#fetchNames()),
    };
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const name = chord(event);
    // In a field with nothing typed, undo is for the last name, and not for the field.
    const isText =
      event.target instanceof HTMLInputElement && (this.session.typing || !name.startsWith("Ctrl+"));
    const command = this.#commands()[name];
    if (isText || !command) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || name.startsWith("Arrow")) command();
  }

  /** @param {MouseEvent} event */
  #click({ target, detail }) {
    const button = target instanceof Element ? target.closest("[data-people]") : null;
    if (!(button instanceof HTMLElement) || detail > 1) return;
    button.focus(); // So that it acts only on what is picked, in Safari too.
    this.#commands()[button.dataset.people ?? ""]();
  }

  #focused() {
    const rows = this.#shown();
    const row = rows.findIndex(({ element }) => element.matches(":focus-within"));
    return row < 0
      ? null
      : {
          row,
          column: Math.max(
            rows[row].cells.findIndex((cell) => cell.matches(":focus")),
            0,
          ),
        };
  }

  /** @param {number} row @param {number} column */
  #focus(row, column) {
    const cells = this.#shown()[clamp(row, 0, this.#rows.size - 1)]?.cells;
    cells?.[clamp(column, 0, cells.length - 1)].focus();
  }

  async #fetchNames() {
    const { session } = this;
    const { lanes } = session;
    const names = await get(`videos/${session.id}/names`).catch(() => null);
    if (!names || session.signal.aborted) return;
    find(this.#root, "speakers", HTMLElement).replaceChildren(
      ...names.speakers.map((/** @type {string} */ name) => new Option(name)),
    );
    this.offers = new Map(lanes.map((lane) => [lane.id, names.offers[lane.number]]));
    session.changed();
  }

  #draw() {
    if (!this.#dialog.open) return;
    const { lanes, notice } = this.session;
    const earlier = this.#rows;
    this.#rows = new Map(lanes.map((lane) => [lane.id, earlier.get(lane.id) ?? new PersonRow(this, lane)]));
    for (const [id, { element }] of earlier) if (!this.#rows.has(id)) element.remove();
    lanes.forEach((lane, index) => {
      const row = /** @type {PersonRow} */ (this.#rows.get(lane.id));
      row.show(lane, index);
      // A row that is in place is left alone, so that typing in it goes on.
      if (this.#list.children[index] !== row.element)
        this.#list.insertBefore(row.element, this.#list.children[index] ?? null);
    });
    if (!this.#dialog.matches(":focus-within")) this.#focus(this.#spot.row, this.#spot.column);
    this.#spot = this.#focused() ?? this.#spot;
    this.#dialog.classList.toggle("picking", this.picked.size > 0);
    const line = find(this.#root, "people-notice", HTMLElement);
    write(line, notice.text || (lanes.length ? HINT : "No face was found in this video."));
    line.classList.toggle("warning", notice.warning);
    const unnamed = lanes.filter((lane) => !lane.speaker).length;
    write(
      find(this.#root, "people-count", HTMLElement),
      `${lanes.length - unnamed} of ${lanes.length} named`,
    );
    const list = find(this.#root, "speakers", HTMLDataListElement);
    const known = new Set([...list.options].map(({ value }) => value));
    for (const { speaker } of lanes) if (speaker && !known.has(speaker)) list.append(new Option(speaker));
  }
}
