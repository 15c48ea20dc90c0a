// The shapes that the server sends and takes. Frames count from 0, and ranges leave out their stop.

/** @typedef {"speaking" | "silent" | "inaudible" | "ignore"} Label */
/** @typedef {[start: number, stop: number]} Range */
/** @typedef {[start: number, stop: number, label: Label, provenance?: string]} Segment */
/** @typedef {[start: number, stop: number, label: Label | null, provenance?: string]} Stroke A null label erases. */
/** @typedef {[x: number, y: number, width: number, height: number]} Box In the source's display pixels. */

/**
 * @typedef {object} Track
 * @property {number} id A person's off-screen track that the server has yet to make has that of a face, negated.
 * @property {number} number
 * @property {"face" | "whole-frame" | "off-screen"} kind
 * @property {string | null} speaker
 * @property {number} person
 * @property {number | null} confidence How well it fits its person, from 0 to 1, if grouping put it there.
 * @property {Range[]} present The frames in which it has a box.
 * @property {number | null} splitFrom
 * @property {Segment[]} pieces Its labels as they are stored.
 */

/**
 * @typedef {object} Lane One person's tracks, as one.
 * @property {number} id That of its first face.
 * @property {number} number The person's.
 * @property {Track["kind"]} kind It is "off-screen" only if all of its tracks are.
 * @property {string | null} speaker
 * @property {Track[]} tracks
 * @property {Range[]} present The frames in which the person is in view.
 * @property {Segment[]} segments Its labels as they are shown: pieces that only a cut or their provenance parts are joined.
 * @property {Segment[]} strays The labels that a face has on frames in which it is not in view.
 */

/**
 * @typedef {object} VideoFacts
 * @property {number} id
 * @property {string} name
 * @property {boolean} synthetic
 * @property {"preparing" | "ready" | "failed" | "replaced"} state
 * @property {number} frames
 * @property {number} width
 * @property {number} height
 * @property {boolean} hasSound
 * @property {number} soundTrack
 * @property {number} boxesRevision
 * @property {{id: number, number: number}[]} removed
 * @property {Record<number, number>} heirs For a track that is no more, the one that has its frames.
 */

/** @typedef {{track: number} & ({start: number, stop: number, pieces: Segment[]} | {speaker: string | null})} Patch */
/** @typedef {{key: string, summary: string, patches: [undoing: Patch[], redoing: Patch[]] | null}} SavedStep */
/** @typedef {{undo: SavedStep[], redo: SavedStep[]}} History What the next presses reach, in that order. */
/** @typedef {{project: string, revision: number, playable: boolean, problem: string | null, done: boolean, history?: History}} StateHead */
/** @typedef {StateHead & ({video: VideoFacts, tracks: Track[]} | {patches: Patch[]})} State */

/** @typedef {{track: number, strokes: Stroke[], off_screen?: boolean}} TrackStrokes `off_screen` means the off-screen track of this track's person. */

/**
 * @typedef {TrackStrokes & {type: "paint", also?: TrackStrokes[], keep?: boolean, accepted_from?: string, suggested?: Range,
 *     in_view?: string | null, boxes_revision?: number}
 *   | {type: "undo", target?: string} | {type: "redo", target?: string} | {type: "whole-frame"}
 *   | {type: "review", track: number, start: number, stop: number, label: Label | null, methods: string[], shown?: Segment[]}
 *   | {type: "split-segment", track: number, frame: number, instead_of?: number}
 *   | {type: "split-face", track: number, frame: number}
 *   | {type: "done", done: boolean}
 *   | {type: "speaker", track: number, others?: number[], name: string}
 *   | {type: "move", track: number, others?: number[], to: number | null}
 *   | {type: "remove" | "restore", track: number, others?: number[]}
 *   | {type: "merge", track: number, into: number}
 *   | {type: "box", track: number, frame: number, start: number, stop: number, box: Box}} Intent
 */
/** @typedef {Intent & {key: string, video: number}} Edit */

/**
 * @typedef {object} Settings What the page passes to the labeller.
 * @property {string} project
 * @property {Record<Label, string>} colours
 * @property {{name: string, title: string}[]} sources
 * @property {string} defaultSource
 * @property {Record<string, string>} withoutSound For a source that listens, the one that serves in a video without sound.
 * @property {boolean} annotator Whether this is an invited person, who labels but does not change faces.
 * @property {number} waveformRate
 */

/**
 * @template Data
 * @typedef {object} Component What Streamlit passes to `mount`.
 * @property {Data} data
 * @property {ShadowRoot} parentElement
 * @property {(name: string, value: unknown) => void} setTriggerValue
 */

/** The id of the track for off-screen speech that is given to nobody. */
export const OFF_SCREEN = 0;
