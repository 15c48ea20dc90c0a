// A field in which a person is named. Whatever ends the typing stores the name.

/** @import { Session } from "./session.js" */
/** @import { Lane, Track } from "../core/types.js" */

/** Return the fields of an edit that applies to all of these tracks. @param {Track[]} tracks At least one. */
export function onTracks(tracks) {
  const [track, ...others] = tracks.map(({ id }) => id).filter((id) => id >= 0);
  return { track, others };
}

/**
 * Make the field name a lane, and return a function that shows the name as it now is.
 * @param {HTMLInputElement} field @param {Session} session @param {() => Lane | undefined} current
 */
export function attachNameField(field, session, current) {
  const { signal } = session;
  /** The lane as it was when the typing began. @type {Lane | undefined} */
  let naming;
  function store() {
    const lane = naming;
    if (!lane) return;
    naming = undefined;
    session.typing = false;
    if (field.value !== (lane.speaker ?? ""))
      session.edit({ type: "speaker", ...onTracks(lane.tracks), name: field.value });
    session.changed();
  }
  function typed() {
    naming ??= current();
    session.typing = true;
    session.changed();
  }
  /** @param {KeyboardEvent} event */
  function pressed(event) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") field.value = (naming ?? current())?.speaker ?? "";
    field.blur();
    field.dispatchEvent(new CustomEvent("named", { detail: event.key }));
  }
  field.addEventListener("input", typed, { signal });
  field.addEventListener("keydown", pressed, { signal });
  field.addEventListener("blur", store, { signal });
  addEventListener("pagehide", store, { signal });
  session.addEventListener("leaving", store);
  return () => {
    if (!naming && field.value !== (current()?.speaker ?? "")) field.value = current()?.speaker ?? "";
  };
}
