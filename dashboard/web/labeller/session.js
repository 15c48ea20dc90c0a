// Everything about one open video that the views draw and the commands change.

import { explain, getBytes, post, waitForJob } from "../core/api.js";
import { Boxes } from "../core/boxes.js";
import { Clock } from "../core/clock.js";
import { KeyQueue } from "./key-queue.js";
import { Labels } from "./labels.js";
import { laneTitle, shareOut, trackAt } from "./lanes.js";
import { fetchPlayback } from "../core/playback.js";
import { Player } from "../core/player.js";
import { at, overlapping } from "../core/ranges.js";
import { Suggestions } from "./suggestions.js";
import { OFF_SCREEN } from "../core/types.js";
import { Viewport } from "./viewport.js";

/** @import { Outbox } from "../core/outbox.js" */
/** @import { Intent, Label, Lane, Range, Segment, Settings, Stroke, Track, TrackStrokes } from "../core/types.js" */
/** @typedef {{video: number, face?: number, frame?: number}} Place Face 0 is the off-screen lane. */

const FEW_LANES = 12;

/**
 * The state of one open video. It fires "change" once for each batch of changes, and "frame" when only the picture
 * has moved on.
 */
export class Session extends EventTarget {
  /** @type {Uint8Array} */
  waveform = new Uint8Array();
  /** Frames chosen by I and O, the mouse or Tab. `picked` marks a whole segment, chosen as such, and
   * `suggestion` the one whose edges have been moved.
   * @type {{start: number, stop: number, picked?: boolean, suggestion?: Segment} | null} */
  marked = null;
  /** Where I was pressed, until O is. @type {number | null} */
  inPoint = null;
  /** Strokes being made, not yet committed. @type {{track: number, strokes: Stroke[], offScreen?: boolean} | null} */
  draft = null;
  /** What a drag on unlabelled frames creates. @type {Label} */
  lastLabel = "speaking";
  /** What a drag on the picture does. @type {"draw" | "correct" | null} */
  tool = null;
  /** A background job that the person is waiting for. @type {number | null} */
  job = null;
  notice = { text: "", warning: false };
  showOffScreen = false;
  /** Whether a name is being typed that is not stored yet. */
  typing = false;

  /** A track of the chosen person. @type {number | null} */
  #track = null;
  /** The ids of the tracks that were drawn last. @type {Set<number>} */
  #known = new Set();
  /** The tracks that were drawn last, and those of the chosen person among them. @type {Track[]} */
  #seen = [];
  /** @type {Track[]} */
  #fellows = [];
  #loaded = "";
  #loading = false;
  #interrupted = false;
  #working = false;
  #wasOffline = false;
  #scored = "";
  #askedToPrepare = false;
  #scheduled = false;
  #place;
  #source;

  /**
   * @param {Place} place @param {Settings} settings @param {Outbox} outbox @param {HTMLVideoElement} element
   * @param {string} source Of suggestions. @param {AbortSignal} signal
   */
  constructor(place, settings, outbox, element, source, signal) {
    super();
    this.id = place.video;
    this.settings = settings;
    this.outbox = outbox;
    this.signal = signal;
    this.#place = place;
    this.#source = source;
    this.player = new Player(element, signal);
    this.player.position = place.frame ?? 0;
    this.view = new Viewport(this.player);
    this.boxes = new Boxes(this.id, () => this.changed());
    this.suggestions = new Suggestions(this.id, signal);
    this.labels = new Labels(this.id, settings.project, outbox, signal);

    this.labels.addEventListener("change", () => this.changed());
    this.labels.addEventListener("contact", () => void this.#keepUp());
    // The page says "Saved" as soon as the edits have arrived, and the playhead must be free from then on.
    outbox.addEventListener("change", () => this.labels.offline || this.player.setOffline(false), { signal });
    this.suggestions.addEventListener("change", () => this.changed());
    this.player.addEventListener("change", () => this.#followPlayhead(true));
    this.player.addEventListener("frame", () => this.#followPlayhead(false));
    this.player.addEventListener("refused", () =>
      this.say("That part of the video is not loaded, and the server is away.", true),
    );
    this.keys = new KeyQueue(this);
  }

  /** Say whether the video's clock and playback copy have been loaded. */
  get ready() {
    return this.#loaded !== "";
  }

  /** Return the lanes on offer. An off-screen one shows once it has a use. */
  get lanes() {
    return this.labels.lanes.filter(
      (lane) =>
        lane.kind !== "off-screen" ||
        (lane.id === OFF_SCREEN && this.showOffScreen) ||
        lane.segments.length ||
        this.suggestions.openOn(lane).length,
    );
  }

  /** Return the lanes with something in the time that is in view, and the chosen one. A few are all in view. */
  get lanesInView() {
    const { lanes, lane: chosen } = this;
    const frames = this.view.frames;
    return lanes.filter(
      (lane) =>
        lanes.length <= FEW_LANES ||
        lane === chosen ||
        lane.id === OFF_SCREEN ||
        overlapping(lane.present, ...frames).length ||
        overlapping(lane.segments, ...frames).length,
    );
  }

  /** Return the chosen lane. @returns {Lane | undefined} */
  get lane() {
    return this.labels.laneOf(this.#track);
  }

  /**
   * Return the selected frames, if there are any. Between I and O they follow the playhead.
   * @returns {Range | null}
   */
  get selection() {
    if (this.inPoint === null) return this.marked && [this.marked.start, this.marked.stop];
    return [Math.min(this.inPoint, this.player.position), Math.max(this.inPoint, this.player.position) + 1];
  }

  /** Return the video, face and frame at which to open the labeller again. @returns {Place} */
  get place() {
    const frame = this.player.position;
    const track = this.lane && trackAt(this.lane, frame);
    return this.ready
      ? { video: this.id, face: track?.id === OFF_SCREEN ? 0 : track?.number, frame }
      : this.#place;
  }

  /** Make this track's lane the one that keys label. @param {number} track */
  choose(track) {
    if (this.labels.laneOf(track) === this.lane) return;
    this.dispatchEvent(new Event("leaving"));
    this.#track = track;
    this.showOffScreen ||= track === OFF_SCREEN;
    if (this.marked) this.marked.picked = false;
    this.changed();
  }

  /**
   * Select these frames, or none. `picked` marks a whole segment, chosen as such.
   * @param {Range | null} range @param {boolean} [picked]
   */
  select(range, picked = false) {
    this.inPoint = null;
    this.marked = range && { start: range[0], stop: range[1], picked };
    this.player.loop &&= range;
    this.changed();
  }

  /** Put an edit of this video in the outbox. @param {Intent} intent */
  edit(intent) {
    this.say("");
    this.outbox.add(this.id, intent);
  }

  /** Label the frames of these strokes in which the person is in view, or with `offScreen` all of them.
   * @param {number} track Any of the person's. @param {Stroke[]} strokes Those that erase come first.
   * @param {{offScreen?: boolean, also?: TrackStrokes[], keep?: boolean, accepted_from?: string, suggested?: Range}} [options] */
  paint(track, strokes, { offScreen, also = [], ...options } = {}) {
    const lane = this.labels.laneOf(track);
    // Another tab may have removed the face during the stroke. The server then brings it back.
    const shares = lane ? shareOut(lane, strokes, offScreen) : [{ track, strokes }];
    if (lane && !shares.length) {
      const hint = strokes[0]?.[2] === "speaking" ? " Shift+S gives them speech off screen." : "";
      return this.say(`${laneTitle(lane)} is not in view there, so nothing was labelled.${hint}`, true);
    }
    this.paintTracks([...shares, ...also], options);
  }

  /** Lay strokes on several tracks, as one edit.
   * @param {TrackStrokes[]} shares At least one. @param {{keep?: boolean, accepted_from?: string, suggested?: Range}} [options] */
  paintTracks([first, ...also], options) {
    this.edit({
      type: "paint",
      ...first,
      also,
      boxes_revision: this.labels.video?.boxesRevision,
      in_view: this.suggestions.offers.size ? this.suggestions.source : null,
      ...options,
    });
  }

  /**
   * Have the server work on this video, and show the progress and the outcome. One job runs at a time.
   * @param {"follow" | "group" | "accept"} route @param {object} [body]
   */
  async runJob(route, body) {
    if (this.#working) return this.say("Wait for the work in hand to end, or cancel it.", true);
    this.#working = true;
    try {
      await this.outbox.drained(); // The job must see the edits that were made before it.
      const job = (this.job = await post(`videos/${this.id}/${route}`, body));
      const outcome = await waitForJob(job, (progress) => this.say(progress), this.signal);
      await this.labels.refresh();
      this.say(outcome);
    } catch (error) {
      this.say(explain(error), true);
    }
    this.job = null;
    this.#working = false;
  }

  /** Show a notice, in place of the last. @param {string} text @param {boolean} [warning] */
  say(text, warning = false) {
    this.notice = { text, warning };
    this.changed();
  }

  /** Show this source's suggestions, or with an empty name, none. @param {string} source */
  suggestFrom(source) {
    this.#source = source;
    const { video } = this.labels;
    void this.suggestions.load((!video?.hasSound && this.settings.withoutSound[source]) || source);
  }

  /** Have the views draw again. They do so before the event that caused the change is over. */
  changed() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    queueMicrotask(() => {
      this.#scheduled = false;
      if (this.signal.aborted) return;
      this.#followFace();
      if (!this.lanes.some((lane) => lane === this.lane)) this.#chooseSomeLane();
      this.#fellows = this.lane?.tracks ?? [];
      this.#dropForgottenSelection();
      this.dispatchEvent(new Event("change"));
    });
  }

  /** When the chosen face is split or merged, the choice goes to the track that now has it at the playhead. */
  #followFace() {
    const { tracks, video } = this.labels;
    while (this.#track && video?.heirs[this.#track]) this.#track = video.heirs[this.#track];
    if (tracks === this.#seen) return;
    const half = tracks.find(
      ({ id, splitFrom, present }) =>
        !this.#known.has(id) &&
        this.lane?.tracks.some((track) => track.id === splitFrom) &&
        at(present, this.player.position),
    );
    if (half) this.#track = half.id;
    // The choice stays with the person when one of their faces is removed.
    if (!this.lane) this.#track = this.#fellows.find(({ id }) => this.labels.laneOf(id))?.id ?? this.#track;
    this.#seen = tracks;
    this.#known = new Set(tracks.map(({ id }) => id));
  }

  /** Otherwise a key that is held to paint would relabel a segment that was left selected far behind. */
  #dropForgottenSelection() {
    const { marked, player } = this;
    if (!marked?.picked || player.loop) return;
    const [first, stop] = player.playing ? [player.position, player.position + 1] : this.view.frames;
    if (marked.stop <= first || marked.start >= stop) this.marked = null;
  }

  #chooseSomeLane() {
    const face = this.#track === null ? this.#place.face : undefined;
    const { lanes } = this;
    const named = this.labels.tracks.find((track) => (track.id === OFF_SCREEN ? 0 : track.number) === face);
    this.#track =
      (named ?? lanes.find((lane) => at(lane.present, this.player.position)) ?? lanes[0])?.id ?? null;
    this.showOffScreen ||= this.#track === OFF_SCREEN;
  }

  /** @param {boolean} always */
  #followPlayhead(always) {
    const before = this.view.start;
    if (this.ready) this.view.reveal(this.player.clock.middle(this.player.position));
    this.dispatchEvent(new Event("frame"));
    if (always || this.view.start !== before || this.selection) this.changed();
  }

  /** Fetch whatever the server's latest answer has made out of date. */
  async #keepUp() {
    const { video, playable, failure, offline } = this.labels;
    const returned = this.#wasOffline && !offline;
    this.#wasOffline = offline;
    this.player.setOffline(offline);
    if (returned) this.#askedToPrepare = false;
    // A browser does not always ask again for what it failed to get while the server was away.
    this.#interrupted ||= returned && this.player.streamed;
    if (!video || failure) return;
    this.boxes.revision = video.boxesRevision;
    if (returned) this.say("");
    try {
      if ((!playable || video.state === "preparing") && !this.#askedToPrepare) {
        this.#askedToPrepare = true;
        await post(`videos/${this.id}/prepare`);
      }
      const address = `videos/${this.id}/playback?frames=${video.frames}&sound=${video.soundTrack}`;
      const { error } = this.player.element;
      const broken = (error && error.code !== MediaError.MEDIA_ERR_DECODE) || this.#interrupted;
      if (playable && (address !== this.#loaded || broken)) await this.#loadMedia(address, video.frames);
    } catch (error) {
      if (!this.ready && !this.signal.aborted) this.say(explain(error), true);
    }
    const scored = `${video.frames} ${video.boxesRevision} ${video.soundTrack}`;
    if (
      this.ready &&
      (scored !== this.#scored || this.suggestions.interrupted) &&
      (this.suggestions.job === null || video.state !== "preparing")
    ) {
      this.#scored = scored;
      this.suggestFrom(this.#source);
    }
  }

  /** @param {string} address @param {number} frames */
  async #loadMedia(address, frames) {
    if (this.#loading) return;
    this.#loading = true;
    const [edges, peaks, playback] = await Promise.all([
      getBytes(`videos/${this.id}/clock`),
      getBytes(`videos/${this.id}/waveform?frames=${frames}`),
      fetchPlayback(address, this.signal),
    ]).finally(() => (this.#loading = false));
    if (this.signal.aborted) return;
    this.#loaded = address;
    this.#interrupted = false;
    this.waveform = new Uint8Array(peaks);
    this.player.load(playback, new Clock(new Float64Array(edges, 0, frames + 1)));
    this.#followPlayhead(true);
  }
}
