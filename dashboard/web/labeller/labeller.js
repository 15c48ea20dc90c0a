// The labeller: it opens videos, routes keys to commands, and keeps the address up to date.

import { Refusal, explain, get, request } from "../core/api.js";
import { Brush } from "./brush.js";
import { chord } from "../core/chords.js";
import { closeConnectionDialogs } from "../core/connection.js";
import { attachControls } from "./controls.js";
import { find, make, whenRestyled } from "../core/dom.js";
import { COMMANDS, KEYS } from "./keys.js";
import { outboxOf } from "../core/outbox.js";
import { PeopleView } from "./people-view.js";
import { attachPicker } from "./picker.js";
import { recall, remember } from "../core/preferences.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";
import { attachMouse } from "./timeline-mouse.js";
import { Timeline } from "./timeline.js";

/** @import { Command, Way } from "./keys.js" */
/** @import { Place } from "./session.js" */
/** @import { Component, Settings } from "../core/types.js" */

const ADDRESS_MS = 300;
const TAB_PLACE = "vvad/place";
const NO_OTHER_VIDEO = {
  next: "This is the last video.",
  previous: "This is the first video.",
  open: "All of your videos are done.",
};

const [markup, ...styles] = await Promise.all(
  ["labeller.html", "labeller.css", "people.css"].map(async (file) =>
    (await request(`web/labeller/${file}`)).text(),
  ),
);

closeConnectionDialogs();

/** Streamlit calls `mount` again at each rerun, and the video must play on. @type {WeakMap<ShadowRoot, Labeller>} */
const mounted = new WeakMap();

/**
 * Show the labeller, unless it shows this project already, and return a function that removes it.
 * @param {Component<Settings>} component
 */
export function mount({ data, parentElement }) {
  if (mounted.get(parentElement)?.project !== data.project) {
    mounted.get(parentElement)?.close();
    mounted.set(parentElement, new Labeller(parentElement, data));
  }
  return () => {
    mounted.get(parentElement)?.close();
    mounted.delete(parentElement);
  };
}

class Labeller {
  /** @type {{session: Session, brush: Brush, people: PeopleView, over: AbortController} | null} */
  #open = null;
  #over = new AbortController();
  #turning = Promise.resolve();
  #path = location.pathname;
  #settings;
  #root;

  /** @param {ShadowRoot} parent @param {Settings} settings */
  constructor(parent, settings) {
    const { signal } = this.#over;
    this.project = settings.project;
    this.#settings = settings;
    const root = (this.#root = make("div", { id: "labeller", innerHTML: markup }));
    root.append(make("style", { textContent: styles.join("") }));
    for (const [label, colour] of Object.entries(settings.colours))
      root.style.setProperty(`--${label}`, colour);
    parent.append(root);
    find(root, "keys", HTMLElement).append(...helpSheet());

    // Capturing, so that these come before Streamlit's own shortcuts.
    addEventListener("keydown", (event) => this.#keyDown(event), { signal, capture: true });
    addEventListener("keyup", (event) => this.#keyUp(event), { signal, capture: true });
    addEventListener("pagehide", () => this.#notePlace(), { signal });
    root.addEventListener("click", (event) => this.#click(event), { signal });
    // A control that kept the focus would take the next key for itself.
    root.addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && target.blur(), {
      signal,
    });
    attachPicker(root, (video) => this.#show({ video }), signal);

    whenRestyled(find(root, "overlay", HTMLElement), () => this.#open?.session.changed(), signal);
    const timer = setInterval(() => this.#notePlace(), ADDRESS_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    const place = placeBeforeReload() ?? placeInAddress() ?? recall(`${this.project}/place`, null);
    if (place) this.#show(place);
    else void this.#showFirst("");
  }

  close() {
    this.#closeVideo();
    this.#over.abort();
    this.#root.remove();
  }

  /** @param {Place} place */
  #show(place) {
    const speed = this.#open?.session.player.speed ?? 1;
    this.#closeVideo();
    const root = this.#root;
    const settings = this.#settings;
    const over = new AbortController();
    const wanted = recall("source", settings.defaultSource);
    const source =
      !wanted || settings.sources.some(({ name }) => name === wanted) ? wanted : settings.defaultSource;
    const session = new Session(
      place,
      settings,
      outboxOf(this.project),
      find(root, "video", HTMLVideoElement),
      source,
      over.signal,
    );
    const brush = new Brush(session);
    brush.reaction = recall("reaction", brush.reaction);
    session.player.speed = speed;
    new Stage(root, session);
    attachMouse(new Timeline(root, session), session);
    attachControls(root, session, brush);
    session.labels.addEventListener(
      "contact",
      () => {
        const { failure, video } = session.labels;
        if (!video && failure instanceof Refusal && failure.status === 404)
          void this.#showFirst(failure.message);
      },
      { once: true },
    );
    this.#open = { session, brush, people: new PeopleView(root, session), over };
    session.changed();
    this.#notePlace();
  }

  /** @param {string} why */
  async #showFirst(why) {
    const [first] = await get("videos").catch(() => []);
    if (!first || this.#over.signal.aborted) return;
    this.#show({ video: first.id });
    this.#open?.session.say(why, Boolean(why));
  }

  #closeVideo() {
    this.#open?.session.dispatchEvent(new Event("leaving"));
    this.#notePlace();
    this.#open?.over.abort();
    this.#open = null;
  }

  /** @param {Way} way */
  async #turn(way) {
    const session = this.#open?.session;
    if (!session) return;
    try {
      const video = (await get(`videos/${session.id}/neighbours`))[way];
      if (session.signal.aborted) return;
      if (video) this.#show({ video });
      else session.say(NO_OTHER_VIDEO[way]);
    } catch (error) {
      session.say(explain(error), true);
    }
  }

  #notePlace() {
    const session = this.#open?.session;
    if (!session) return;
    const { place } = session;
    const query = `?${new URLSearchParams(Object.entries(place).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])))}`;
    if (location.pathname === this.#path && location.search !== query)
      history.replaceState(history.state, "", query);
    sessionStorage.setItem(TAB_PLACE, JSON.stringify(place));
    if (session.ready && !document.hidden) remember(`${this.project}/place`, place);
  }

  /** @param {Command | undefined} command @param {string | null} key */
  #run(command, key) {
    if (!command || !this.#open || !(command.always || this.#open.session.ready)) return;
    const { session, brush } = this.#open;
    const openVideo = (/** @type {Way} */ way) => (this.#turning = this.#turning.then(() => this.#turn(way)));
    const run = () => command.run({ session, brush, key, openVideo, focus: (what) => this.#focus(what) });
    session.keys.add(run, command.needsPicture);
  }

  /** @param {"help" | "search" | "speaker" | "controls" | "people"} what */
  #focus(what) {
    this.#open?.brush.lift();
    if (what === "people") return this.#open?.people.open();
    const help = find(this.#root, "help", HTMLDialogElement);
    if (what === "help") return help.open ? help.close() : help.showModal();
    const element = find(this.#root, what === "controls" ? "play" : what, HTMLElement);
    element.focus();
    if (element instanceof HTMLInputElement) element.select();
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const [target] = event.composedPath();
    if (!(target instanceof HTMLElement)) return;
    const ours = this.#root.contains(target);
    if (find(this.#root, "people", HTMLDialogElement).open) return;
    if (target.matches("input, textarea, select") || target.isContentEditable) {
      const leaves = event.key === "Escape" || (event.key === "Enter" && target.id === "reaction");
      if (ours && leaves && target.id !== "speaker") target.blur();
      return;
    }
    const name = chord(event);
    if (find(this.#root, "help", HTMLDialogElement).open && name !== "?") return;
    // Someone who reached a button by the keyboard goes on using it that way, until Esc.
    if (ours && target.matches("button") && ["Tab", "Shift+Tab", " ", "Enter", "Escape"].includes(name)) {
      return name === "Escape" ? target.blur() : undefined;
    }
    const command = COMMANDS.get(name);
    if (!command || (name === "Enter" && target.matches("a, button"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || command.repeats) this.#run(command, event.code);
  }

  /** @param {KeyboardEvent} event */
  #keyUp({ code }) {
    const open = this.#open;
    open?.session.keys.add(() => open.brush.release(code));
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const button = event.target instanceof Element ? event.target.closest("button") : null;
    if (button?.closest("#people")) return;
    if (event.detail) button?.blur();
    const command = COMMANDS.get(button?.dataset.key ?? "");
    // The second click of a double click would act on the next suggestion or video, which nobody has seen.
    if (event.detail < 2 || command?.always) this.#run(command, null);
  }
}

/** @returns {Place | null} */
function placeInAddress() {
  const query = new URLSearchParams(location.search);
  const [video, face, frame] = ["video", "face", "frame"].map((name) =>
    /^\d{1,9}$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined,
  );
  return video === undefined ? null : { video, face, frame };
}

function helpSheet() {
  return Object.entries(KEYS).map(([title, rows]) =>
    make(
      "section",
      {},
      make("h3", {}, title),
      make(
        "dl",
        {},
        ...rows.flatMap(([shown, purpose]) => [
          make("dt", {}, make("kbd", {}, shown)),
          make("dd", {}, purpose),
        ]),
      ),
    ),
  );
}

/** A reload asks for the address as it was a moment before, so the tab's own note is newer. */
function placeBeforeReload() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const reloaded = load?.type === "reload" && load.name === location.href;
  return reloaded ? JSON.parse(sessionStorage.getItem(TAB_PLACE) ?? "null") : null;
}
