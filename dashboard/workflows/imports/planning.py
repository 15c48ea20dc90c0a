"""What an import would change, worked out without changing anything."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from dashboard.workflows.imports.choices import (
    Choices,
    Fault,
    Match,
    Question,
    Questionnaire,
    face_key,
    video_key,
    word_key,
)
from dashboard.workflows.imports.dealing import shares_of
from dashboard.workflows.imports.draft import Draft, DraftFace, DraftPerson, ImportedCurve
from dashboard.workflows.imports.face_matching import (
    Owner,
    OwnerFinder,
    chosen_face,
    fits_names,
    wanted_tiers,
)
from dashboard.workflows.imports.timing import canvas_for
from dashboard.workflows.imports.video_matching import VideoMatcher
from dashboard.workflows.imports.voice_matching import METHOD, matches_of
from db.models import TrackKind, Video, VideoState
from db.queries.rows import get_video
from db.store import Session
from vvad import timeline
from vvad.errors import BadFileError, WorkbenchError, printable
from vvad.faces.matching import match_to_tracks
from vvad.formats.parsing.document import fault_in, quoted
from vvad.formats.parsing.incoming import Canvas, Content, Mark, Recording, Tier, Wording
from vvad.formats.parsing.words import MEANINGS, UNLABELLED, folded, has_labels, meanings
from vvad.formats.read_options import USUAL_SCORE_COLUMN
from vvad.methods import registry
from vvad.timeline import Label, Segment
from vvad.tracks import Curve

_MOST_WORD_QUESTIONS = 20
_EXISTING = {"replace": "Replace them", "keep": "Keep them, and import the rest"}

Lips = Callable[[Video], Mapping[int, Curve] | None]
"""Gives the scores of a video's lips by track id, or None if it has not been scored."""


@dataclass(frozen=True)
class FaceOutcome:
    """The segments that one face would have after the import. The counts are of frames."""

    segments: list[Segment]
    accepted: list[Segment]
    """What the files say, less what gives way to the project's labels."""
    added: int
    differing: int
    agreeing: int


@dataclass
class Plan:
    """All that an import would change, with the drafts of its videos by id."""

    asking: Questionnaire
    layer: int
    author: str
    """Of labels whose file names none."""
    lips: Lips
    drafts: dict[int, Draft] = field(default_factory=dict)
    outcomes: dict[DraftFace, FaceOutcome] = field(default_factory=dict)
    words: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    """How often each of the files' words occurs, with its meaning."""
    left_out: int = 0
    """Recordings whose video is not in the project."""
    too_short: int = 0
    """Marks that hold no frame."""
    unscored: list[int] = field(default_factory=list)
    """The ids of the videos whose lips would help with a question, and have no scores."""
    painted_by: dict[DraftFace, list[str]] = field(default_factory=dict)
    """The keys of the questions that may have put labels on a face."""

    @property
    def open_questions(self) -> list[Question]:
        """Return the questions that have no answer yet."""
        return [question for question in self.asking.questions.values() if question.answer is None]


def make_plan(
    session: Session,
    files: Sequence[list[Recording]],
    choices: Choices,
    report: Callable[[float], None],
    *,
    layer: int,
    lips: Lips,
) -> Plan:
    """Match each file's recordings to videos and faces, and return what importing them into the layer would change.

    `report` is called with the share that is done.
    """
    author = printable(files[0][0].path.name) if len(files) == 1 else "import"
    plan = Plan(Questionnaire(choices), layer, author, lips)
    videos = VideoMatcher(session, {recordings[0].path for recordings in files})
    names = {
        folded(tier.name) for recordings in files for recording in recordings for tier in recording.tiers
    }
    if unknown := [name for name in choices.tiers if folded(name) not in names]:
        listed = ", ".join(map(quoted, sorted(names)[:12]))
        raise WorkbenchError(
            f"There is no tier {quoted(unknown[0])} with anything in it. The tiers are {listed}."
        )
    matched = [pair for recordings in files for pair in videos.match(recordings, plan.asking)]
    for done, (recording, known) in enumerate(matched):
        report(done / len(matched))
        if known is None:
            plan.left_out += 1
            continue
        try:
            if known.id not in plan.drafts:
                video = get_video(session, known.id)
                if video.state != VideoState.READY:
                    raise BadFileError(video.name, "it is still being prepared; import once it is ready")
                plan.drafts[known.id] = Draft(session, video, layer)
            draft = plan.drafts[known.id]
            if canvas := canvas_for(recording, draft.video, videos.links_to(known, recording), plan.asking):
                _lay(plan, draft, recording, canvas)
        except BadFileError as error:
            plan.asking.faults.append(Fault(error.with_traceback(None), [video_key(recording)]))
    _settle(plan)
    return plan


def _lay(plan: Plan, draft: Draft, recording: Recording, canvas: Canvas) -> None:
    choices = plan.asking.choices
    contents = [(tier, tier.place(canvas)) for tier in wanted_tiers(recording, plan.asking)]
    plan.too_short += sum(content.too_short for _, content in contents)
    draft.facts = recording.facts or draft.facts
    if (
        recording.facts
        and draft.untouched
        and not (choices.tiers or choices.face or choices.existing == "keep")
    ):
        _restore(plan, draft, recording, contents)
        return
    finder = OwnerFinder(recording, draft, plan.asking, alone=len(contents) == 1)
    boxed = [(t, content) for t, content in contents if content.spans and chosen_face(t, plan.asking) is None]
    done = {id(content) for _, content in boxed}
    if recording.is_scores:
        method = _method_name(recording, choices)
        draft.curves += [
            ImportedCurve(method, content.scores, content.spans) for _, content in boxed if content.scores
        ]
    else:
        for (tier, content), parts in zip(
            boxed, list(draft.by_boxes([c.spans for _, c in boxed])), strict=True
        ):
            if fits_names(tier, [face for _, _, face in parts]):
                _paint(plan, recording, tier, content, finder.by_boxes(tier, content, parts), draft)
            else:
                done.remove(id(content))
    unclear, taken = [], set()
    for tier, content in contents:
        if id(content) not in done and (content.marks or content.examined or content.scores):
            if owner := finder.known(tier, content):
                _give(plan, recording, tier, content, owner, draft)
                taken |= {draft.people[face.person] for face in owner.faces}
            else:
                unclear.append((tier, content))
    for (tier, content), match in zip(unclear, _matches(plan, draft, recording, unclear, taken), strict=True):
        _give(plan, recording, tier, content, finder.asked(tier, match), draft)
        if plan.asking.questions[face_key(recording, tier)].matched:
            draft.assisted_by.add(METHOD)


def _matches(
    plan: Plan,
    draft: Draft,
    recording: Recording,
    unclear: list[tuple[Tier, Content]],
    taken: set[DraftPerson],
) -> list[Match | None]:
    """Return what the lips say of each of these tiers, where it has speech and the video has been scored."""
    heard = {
        n: speech for n, (tier, content) in enumerate(unclear) if (speech := _speech(plan, tier, content))
    }
    found = {}
    if heard and any(face.track and face.kind == TrackKind.FACE for face in draft.faces):
        voices = [(unclear[n][0], speech) for n, speech in heard.items()]
        if (lips := plan.lips(draft.video)) is not None:
            found = dict(zip(heard, matches_of(voices, draft, lips, taken), strict=True))
        elif not all(plan.asking.choices.answers.get(face_key(recording, tier)) for tier, _ in voices):
            plan.unscored.append(draft.video.id)
    return [found.get(n) for n in range(len(unclear))]


def _speech(plan: Plan, tier: Tier, content: Content) -> list[tuple[int, int]]:
    """Return the frames in which a tier is heard. Words whose meaning is still open count if it names a speaker."""
    meaning = _plain_meanings(plan.asking.choices, tier, Counter(mark.text for mark in content.marks))
    spoken = {Label.SPEAKING, Label.INAUDIBLE, *([None] if tier.hint.name else [])}
    return [(mark.start, mark.stop) for mark in content.marks if meaning[mark.text] in spoken]


def _restore(plan: Plan, draft: Draft, recording: Recording, contents: list[tuple[Tier, Content]]) -> None:
    """Lay our own JSON, onto a video that nobody has worked on: its faces and people become exactly the file's."""
    people: dict[DraftFace, int] = {}
    for tier, content in contents:
        face = draft.numbered(tier.hint.face or 0)
        if face.restored:
            raise BadFileError(recording.path, f"{recording.name} has two faces numbered {face.number}")
        wanted = {
            "kind": TrackKind(tier.hint.kind or ""),
            "detector": tier.detector,
            "speaker": tier.hint.speaker,
            "settled": tier.settled,
        }
        face.fields |= {
            name: value for name, value in wanted.items() if getattr(face, name) != value or face.fields
        }
        vars(face).update(wanted)
        face.stated_speaker, face.stated_boxes = face.speaker, [(s.start, s.stop) for s in content.spans]
        if tier.hint.person:
            people[face] = tier.hint.person
        elif face.spans and not _shows_the_same(face, content):
            # The file has no people, and what grouping found was about another face.
            people[face] = draft.new_person()
        face.spans, face.strokes, face.restored = (
            content.spans,
            _segments(plan, recording, tier, content.marks, ""),
            True,
        )
    for face in draft.faces:
        face.fields |= {} if face.restored else {"removed": True}
    if any(face.person != person or face.fields for face, person in people.items()):
        draft.regroup(people)


def _shows_the_same(face: DraftFace, content: Content) -> bool:
    return bool(content.spans and match_to_tracks(content.spans, {face: face.spans}))


def _give(plan: Plan, recording: Recording, tier: Tier, content: Content, owner: Owner, draft: Draft) -> None:
    """Give a tier without boxes to its owner."""
    if content.scores:
        method, curve = _method_name(recording, plan.asking.choices), content.scores
        whole = {face.track: curve for _, _, face in owner.parts}
        in_view = {
            face.track: Curve(max(start, curve.start), curve.between(start, face.spans[-1].stop))
            for person in owner.people
            for face in person.faces
            for start, _ in face.present[:1]
        }
        draft.curves += [
            ImportedCurve(method, scores, [], track)
            for track, scores in (whole | in_view).items()
            if track and len(scores.values)
        ]
    elif owner.faces:
        _paint(plan, recording, tier, content, owner, draft)


def _paint(
    plan: Plan, recording: Recording, tier: Tier, content: Content, owner: Owner, draft: Draft
) -> None:
    segments = _segments(plan, recording, tier, content.marks, printable(recording.path.name))
    frames = draft.video.frame_count
    examined = content.examined
    if plan.asking.choices.gaps_silent and not content.spans:
        # A word that was mapped to no label is not a gap.
        marked = [(mark.start, mark.stop) for mark in content.marks]
        examined = [*examined, *timeline.outside(marked, 0, frames)]
    silence = [Segment(start, stop, Label.SILENT) for start, stop in timeline.inside(examined, 0, frames)]
    for face, strokes, quiet in shares_of(tier, segments, silence, owner, draft):
        keys = plan.painted_by.setdefault(face, [])
        keys += [video_key(recording), face_key(recording, tier)]
        if clashes := timeline.clashes(strokes, face.strokes):
            where = f"frame {clashes[0].start} of {draft.video.name}, face {face.number}"
            which = f"the tier {quoted(tier.name)}" if tier.name else "it"
            error = BadFileError(recording.path, f"{which} and another tier or file differ on {where}")
            plan.asking.faults.append(Fault(error, keys[::-1][:20], "Take one, as with --tier."))
            break
        face.strokes = timeline.paint(face.strokes, strokes) if face.strokes else strokes
        face.quiet += [(s.start, s.stop) for s in quiet]
        # A name alone is no reason to keep a person's off-screen track when the import that made it is undone.
        bears_name = strokes or face.spans or not owner.people
        if tier.hint.speaker and bears_name and not face.stated_speaker:
            face.stated_speaker = tier.hint.speaker[:200]
            if not face.speaker:
                face.speaker, face.gains_name = face.stated_speaker, True


def _segments(plan: Plan, recording: Recording, tier: Tier, marks: list[Mark], author: str) -> list[Segment]:
    """Return the marks as segments, in order and apart. Marks of one label may overlap; marks of two may not."""
    meaning = _meanings(plan, recording, tier, marks)
    segments: list[Segment] = []
    reaching = None
    for mark in sorted(marks, key=lambda mark: mark.start):
        if meaning[mark.text] in (None, UNLABELLED):
            continue
        label, reached = Label(meaning[mark.text] or ""), segments[-1].stop if segments else 0
        if reaching and mark.start < reached and segments[-1].label != label:
            other = f"line {reaching.line}" if reaching.line else quoted(reaching.text)
            reason = (
                f"{quoted(mark.text)} overlaps {other}, which is {segments[-1].label}, at frame {mark.start}"
            )
            keys = [word_key(mark.text), word_key(reaching.text)]
            plan.asking.faults.append(Fault(fault_in(recording.path, reason, mark.line), keys))
            break
        if mark.stop > reached:
            source = (mark.author or author, mark.origin, mark.method)
            segments.append(Segment(max(mark.start, reached), mark.stop, label, *source))
            reaching = mark
    return timeline.paint([], segments) if author else segments


def _meanings(plan: Plan, recording: Recording, tier: Tier, marks: list[Mark]) -> dict[str, str | None]:
    counts = Counter(mark.text for mark in marks)
    by_word = _plain_meanings(plan.asking.choices, tier, counts)
    flags = f"Pass --map WORD=LABEL with one of {', '.join(MEANINGS)}."
    if tier.wording == Wording.UNKNOWN and not has_labels(counts):
        flags += " If it is a transcript of what is said, pass --speech-text."
    for word in [word for word, meaning in by_word.items() if meaning is None][:_MOST_WORD_QUESTIONS]:
        line = next(mark.line for mark in marks if mark.text == word)
        by_word[word] = plan.asking.ask(
            word_key(word),
            str(fault_in(recording.path, f"{quoted(word)} is not a label.", line)),
            {meaning: meaning.capitalize() for meaning in MEANINGS},
            flags,
        )
    plan.words.update({(word, by_word[word]): count for word, count in counts.items()})
    return by_word


def _plain_meanings(choices: Choices, tier: Tier, counts: Counter[str]) -> dict[str, str | None]:
    mapped = {folded(word): meaning for word, meaning in choices.words.items()}
    return meanings(counts, mapped, speech_text=choices.speech_text or tier.wording == Wording.TRANSCRIPT)


def _method_name(recording: Recording, choices: Choices) -> str:
    usual = recording.path.stem + (choices.score_column != USUAL_SCORE_COLUMN) * f"-{choices.score_column}"
    name = folded(printable(choices.name or usual))[:80]
    if name in registry.METHODS or not name:
        raise BadFileError(
            recording.path, f"there is a method {quoted(name)} already; choose another name with --name"
        )
    return name


def _settle(plan: Plan) -> None:
    """Lay what the files say over what is stored."""
    said = {face: face.said(plan.author) for draft in plan.drafts.values() for face in draft.faces}
    clashes = {face: timeline.clashes(strokes, face.old_segments) for face, strokes in said.items()}
    existing: str | None = plan.asking.choices.existing
    disputed = [(d, f) for d in plan.drafts.values() for f in d.faces if clashes[f] and not f.restored]
    if disputed and not existing:
        (draft, face), frames = disputed[0], sum(timeline.length(clashes[face]) for _, face in disputed)
        text = (
            f"{frames:,} frames have other labels in the project, the first at frame {clashes[face][0].start} "
            f"of {draft.video.name}, face {face.number}."
        )
        existing = plan.asking.ask("existing", text, _EXISTING, "Pass --replace, or --keep-existing.")
    for face, strokes in said.items():
        old = face.old_segments
        fresh = (
            timeline.intersect(strokes, timeline.gaps(old, 0, strokes[-1].stop))
            if strokes and old
            else strokes
        )
        laid = sorted(fresh + clashes[face]) if existing == "replace" else fresh
        segments = strokes if face.restored or not old else timeline.paint(old, laid)
        added, differing = timeline.length(fresh), timeline.length(clashes[face])
        yielded = [] if existing == "replace" or face.restored else clashes[face]
        accepted = (
            timeline.intersect(strokes, timeline.gaps(yielded, 0, strokes[-1].stop)) if yielded else strokes
        )
        plan.outcomes[face] = FaceOutcome(
            segments, accepted, added, differing, timeline.length(strokes) - added - differing
        )
