// One person in the People view: their name, and a picture from each of their tracks.

import { timeText } from "../core/clock.js";
import { changeDetector, drag, make, write } from "../core/dom.js";
import { laneTitle } from "./lanes.js";
import { attachNameField, onTracks } from "./name-field.js";

/** @import { PeopleView } from "./people-view.js" */
/** @import { Lane, Track } from "../core/types.js" */

/** A track that fits its person less well than this is marked as doubtful. */
const DOUBTFUL = 0.15;
const FIRST_PICTURES = 12;
const MORE_PICTURES = 48;

/** A row that is updated in place, so that it keeps the keys and whatever is being typed. */
export class PersonRow {
  /** What the arrow keys go through: the person's title, and then the pictures. @type {HTMLElement[]} */
  cells = [];
  /** The tracks that have a picture, doubtful ones first. @type {Track[]} */
  pictured = [];
  /** @type {Map<number, HTMLElement>} */
  #pictures = new Map();
  #most = FIRST_PICTURES;
  #index = 0;
  #changed = changeDetector();
  #view;
  #parts;
  #showName;

  /** @param {PeopleView} view @param {Lane} lane */
  constructor(view, lane) {
    const { session } = view;
    this.#view = view;
    this.lane = lane;
    this.field = make("input", { placeholder: "Name", maxLength: 200, autocomplete: "off" });
    this.field.setAttribute("list", "speakers");
    this.#showName = attachNameField(this.field, session, () => this.lane);
    this.field.addEventListener("named", (event) => {
      if (/** @type {CustomEvent} */ (event).detail === "Enter") view.nameNext(this.#index + 1);
      else this.cells[0].focus();
    });
    const parts = (this.#parts = {
      title: this.#pickable(make("button", { className: "title" }), () => this.lane.tracks),
      facts: make("small"),
      offer: make("button", { className: "offer", onclick: () => this.#takeOffer() }),
      here: make("button", { className: "here", onclick: () => view.giveTo(this.lane) }, "Move here"),
      pictures: make("div", { className: "pictures" }),
      more: make("button", {
        className: "more",
        onclick: () => ((this.#most += MORE_PICTURES), session.changed()),
      }),
    });
    const about = make("div", { className: "about" }, parts.title, parts.facts, this.field, parts.here);
    this.element = make("div", { className: "person" }, about, parts.pictures);
  }

  /** Bring the row up to date. @param {Lane} lane @param {number} index Its place among the rows. */
  show(lane, index) {
    const { picked, offers } = this.#view;
    const { title, offer } = this.#parts;
    this.lane = lane;
    this.#index = index;
    this.#showName();
    if (this.#changed(lane, this.#most)) this.#arrange();
    offer.hidden = Boolean(lane.speaker) || !offers.get(lane.id);
    write(offer, `Is this ${offers.get(lane.id)}? Yes`);
    title.ariaPressed = String(lane.tracks.every(({ id }) => picked.has(id)));
    for (const { id } of this.pictured)
      this.#pictures.get(id)?.setAttribute("aria-pressed", String(picked.has(id)));
  }

  #arrange() {
    const { lane } = this;
    const { title, facts, pictures, more, offer } = this.#parts;
    const { clock } = this.#view.session.player;
    const doubt = (/** @type {Track} */ track) => Math.min(track.confidence ?? 1, DOUBTFUL);
    const faces = lane.tracks.filter((track) => track.present.length).sort((a, b) => doubt(a) - doubt(b));
    const edge = (/** @type {number} */ frame) => clock.edges[Math.min(frame, clock.frames)];
    const seconds = lane.present.reduce((sum, [start, stop]) => sum + edge(stop) - edge(start), 0);
    write(title, laneTitle(lane));
    write(
      facts,
      faces.length ? `${faces.length} ${faces.length > 1 ? "shots" : "shot"}, ${timeText(seconds, 0)}` : "",
    );
    this.field.ariaLabel = `Name of ${laneTitle(lane).toLowerCase()}`;
    this.pictured = faces.slice(0, this.#most);
    const cells = this.pictured.map((track) => {
      const picture = this.#pictures.get(track.id) ?? this.#picture(track);
      this.#pictures.set(track.id, picture);
      picture.title = `Face ${track.number}, at ${timeText(edge(track.present[0][0]), 0)}`;
      picture.classList.toggle("doubtful", doubt(track) < DOUBTFUL);
      return picture;
    });
    this.cells = [title, ...cells];
    write(more, `${faces.length - cells.length} more`);
    pictures.replaceChildren(...cells, ...(faces.length > cells.length ? [more] : []), offer);
  }

  /** @param {Track} track */
  #picture({ id, number }) {
    const view = this.#view;
    const current = () => this.lane.tracks.filter((track) => track.id === id);
    const src = `/api/videos/${view.session.id}/thumbnail?track=${id}`;
    const image = make("img", {
      loading: "lazy",
      fetchPriority: "low",
      draggable: false,
      src,
      alt: `Face ${number}`,
    });
    const picture = make(
      "button",
      { className: "picture", ondblclick: () => view.visit(current()[0]) },
      image,
    );
    return this.#pickable(picture, current);
  }

  /** @param {HTMLElement} element @param {() => Track[]} tracks */
  #pickable(element, tracks) {
    const view = this.#view;
    let dragged = false;
    element.onclick = ({ detail }) => {
      element.focus(); // Safari does not give a button the keys when it is clicked.
      if (!detail || !dragged) view.pick(tracks());
    };
    element.onpointerdown = (down) => {
      dragged = false;
      const move = (/** @type {PointerEvent} */ event) => {
        dragged = true;
        view.carry(tracks(), event.clientY);
      };
      if (!down.button)
        drag(
          down,
          move,
          (moved) => moved && view.drop(),
          () => view.carry([], NaN),
        );
    };
    return element;
  }

  #takeOffer() {
    const name = this.#view.offers.get(this.lane.id);
    if (name) this.#view.session.edit({ type: "speaker", ...onTracks(this.lane.tracks), name });
  }
}
