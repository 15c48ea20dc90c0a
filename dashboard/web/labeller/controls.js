// The readouts, buttons and fields around the picture.

import { post } from "../core/api.js";
import { timeText } from "../core/clock.js";
import { changeDetector, find, setOptions, write } from "../core/dom.js";
import { chosenTrack, faceMenu, runFaceMenu } from "./face-menu.js";
import { laneTitle } from "./lanes.js";
import { attachNameField } from "./name-field.js";
import { SPEEDS } from "../core/player.js";
import { remember } from "../core/preferences.js";
import { saveState } from "../core/save-state.js";

/** @import { Brush } from "./brush.js" */
/** @import { Session } from "./session.js" */

/**
 * Make the controls act on the session, and keep them showing its state until it ends.
 * @param {HTMLElement} root @param {Session} session @param {Brush} brush
 */
export function attachControls(root, session, brush) {
  const { player, labels, suggestions, outbox, signal } = session;
  const part = (/** @type {string} */ id) => find(root, id, HTMLElement);
  const select = (/** @type {string} */ id) => find(root, id, HTMLSelectElement);
  const speaker = find(root, "speaker", HTMLInputElement);
  const reaction = find(root, "reaction", HTMLInputElement);
  /** @param {HTMLElement} element @param {string} type @param {() => void} listener */
  const on = (element, type, listener) => element.addEventListener(type, listener, { signal });

  setOptions(
    select("speed"),
    SPEEDS.map((rate) => [String(rate), `${rate}×`]),
  );
  setOptions(select("source"), [
    ["", "No suggestions"],
    ...session.settings.sources.map(({ name, title }) => /** @type {[string, string]} */ ([name, title])),
  ]);
  reaction.value = String(Math.round(brush.reaction * 1000));
  const { annotator, sources } = session.settings;
  part("done").hidden = !annotator;
  part("tools").hidden = part("show-people").hidden = part("accept-all").hidden = annotator;
  part("sources").hidden = part("accept").hidden = !sources.length;

  on(select("speed"), "change", () => (player.speed = Number(select("speed").value)));
  on(reaction, "input", () => {
    if (reaction.checkValidity()) remember("reaction", (brush.reaction = reaction.valueAsNumber / 1000));
  });
  on(reaction, "blur", () => (reaction.value = String(Math.round(brush.reaction * 1000))));
  on(select("source"), "change", () => {
    remember("source", select("source").value);
    session.suggestFrom(select("source").value);
    if (suggestions.source !== select("source").value)
      session.say("This video has no sound, so its suggestions come from the lips alone.");
  });
  on(part("refresh"), "click", () => void suggestions.load(suggestions.source, true));
  on(
    part("cancel"),
    "click",
    () => void post(`jobs/${session.job ?? suggestions.job}/cancel`).catch(() => {}),
  );

  const trackChanged = changeDetector();
  const showName = attachNameField(speaker, session, () => session.lane);
  // Otherwise the next shot could change the menu while it is open.
  on(select("face-menu"), "focus", () => player.pause());
  on(select("face-menu"), "change", () => {
    const { value } = select("face-menu");
    select("face-menu").value = "";
    runFaceMenu(session, value);
  });

  outbox.addEventListener(
    "answer",
    (event) => {
      const { edit, saved, message } = /** @type {CustomEvent} */ (event).detail;
      const stays = session.notice.warning || (edit.type === "done" && session.notice.text);
      if (!saved) session.say(`Not done: ${message}`, true);
      else if (edit.video === session.id && !stays && !session.tool) session.say(message);
    },
    { signal },
  );
  outbox.addEventListener("change", showSaveState, { signal });
  labels.addEventListener("contact", showSaveState);
  labels.addEventListener("contact", showCurtain);
  labels.addEventListener("contact", showLoaded);
  player.addEventListener("loaded", showLoaded);
  session.addEventListener("frame", showFrame);
  session.addEventListener("change", showAll);

  function showSaveState() {
    const { state, text } = session.typing
      ? { state: "saving", text: "Enter saves the name" }
      : saveState(outbox, labels.failure);
    for (const readout of [part("saved"), part("people-saved")]) {
      readout.dataset.state = state;
      readout.title = text;
      write(readout, text);
    }
  }

  function showFrame() {
    const { shown, clock } = player;
    root.dataset.frame = String(shown);
    showCurtain();
    if (trackChanged(chosenTrack(session))) showMenu();
    write(part("frame"), shown < 0 ? "" : `frame ${shown}`);
    write(
      part("time"),
      shown < 0 ? "" : `${timeText(clock.edges[shown], 2)} / ${timeText(clock.duration, 2)}`,
    );
  }

  function showMenu() {
    setOptions(select("face-menu"), faceMenu(session));
  }

  function showLoaded() {
    const share = (/** @type {number} */ seconds) => `${(100 * seconds) / player.clock.duration}%`;
    const stops = (session.ready ? player.loaded : []).map(
      ([start, end]) => `transparent 0 ${share(start)}, currentColor 0 ${share(end)}, `,
    );
    part("loaded").style.background =
      `linear-gradient(to right, transparent 0, ${stops.join("")}transparent 0)`;
  }

  function showCurtain() {
    write(part("curtain"), curtain());
  }

  function curtain() {
    if (player.broken && labels.failure) return "The picture comes back when the server does.";
    if (player.broken)
      return player.element.error?.code === MediaError.MEDIA_ERR_NETWORK
        ? "Loading the video again…"
        : "This browser cannot play the video. It needs H.264 and AAC.";
    if (session.ready && player.stuck && player.overdue) return `Waiting for frame ${player.position}…`;
    if (session.ready) return "";
    return labels.problem
      ? `This video cannot be shown: ${labels.problem}.`
      : labels.video && !labels.playable
        ? "Preparing this video…"
        : "";
  }

  function showAll() {
    const { lane, notice, selection } = session;
    const { video } = labels;
    showFrame();
    showLoaded();
    showSaveState();
    find(root, "search", HTMLInputElement).placeholder = video?.name ?? "Find a video";
    const growing = video?.state === "preparing" && session.ready ? "more is being prepared" : "";
    write(
      part("badge"),
      [video?.synthetic && "synthetic", growing, session.ready && labels.problem].filter(Boolean).join(" · "),
    );
    for (const id of ["side", "transport"]) part(id).inert = !session.ready;
    write(part("play"), player.playing ? "Pause" : "Play");
    part("loop").ariaPressed = String(Boolean(player.loop));
    for (const tool of ["draw", "correct"]) part(tool).ariaPressed = String(session.tool === tool);
    write(part("selection"), selection ? `selected ${selection[0]}–${selection[1] - 1}` : "");
    const faceless =
      session.ready && !lane
        ? "No face was found. Draw one (D), or add a whole-frame lane from the menu."
        : "";
    const unseen = lane?.strays.reduce((sum, [start, stop]) => sum + stop - start, 0);
    const hatched = unseen
      ? `${unseen} of this person's labelled frames, drawn hatched, do not have their face in view. “Faces and lanes” can erase those labels.`
      : "";
    write(
      part("notice"),
      notice.text ||
        hatched ||
        faceless ||
        "Space plays. Hold S while this person speaks, then R makes the rest silent. P shows everybody, and ? shows all keys.",
    );
    part("notice").classList.toggle("warning", notice.warning);
    part("cancel").hidden = (session.job ?? suggestions.job) === null;
    write(part("face"), lane ? laneTitle(lane) : "No face");
    speaker.disabled = !lane || annotator;
    part("done").ariaPressed = String(labels.done);
    part("done").dataset.key = labels.done ? "Shift+Enter" : "Enter";
    write(part("done-key"), labels.done ? "✓" : "Enter");
    showName();
    showMenu();
    select("speed").value = String(player.speed);
    if (session.ready && !select("source").matches(":focus")) select("source").value = suggestions.source;
    write(part("suggesting"), suggestions.status);
  }
}
