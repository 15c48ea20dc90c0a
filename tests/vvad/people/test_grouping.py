from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tracking import scene
from vvad.errors import BadArgumentError
from vvad.faces.palette import bust, palette_of
from vvad.faces.portrayal import Portrayal
from vvad.people.grouping import group_tracks
from vvad.tracks import Span
from vvad.video.pictures import Picture

VALUES = 64


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def cast(faces, clothes=None, *, noise=0.03, likeness=0):
    """Portrayals by track, from each one's face and clothes. With `likeness`, all embeddings lie close together."""
    random, axes = np.random.default_rng(0), np.eye(VALUES)

    def measured(axis, noise, common=0):
        return unit(axes[axis] + common * axes[-1] + random.normal(0, noise, (3, VALUES))).sum(axis=0)

    return {
        track: Portrayal(
            3, measured(dress, 0.01), np.zeros(0) if face is None else measured(face, noise, likeness), 3
        )
        for track, (face, dress) in enumerate(zip(faces, clothes or faces, strict=True), 1)
    }


def in_shots(shots):
    return {track: [Span(10 * shot, np.ones((10, 4), np.float32))] for track, shot in enumerate(shots, 1)}


def people(shots, portrayals, **decisions):
    return list(group_tracks(in_shots(shots), portrayals, **decisions).people.values())


def test_people_are_numbered_as_they_appear():
    assert people(range(5), cast([7, 2, 7, 4, 2])) == [1, 2, 1, 3, 2]
    assert people([], {}) == []
    assert people([0], cast([3])) == [1]


def test_colours_alone_serve_without_an_embedder():
    assert people(range(4), cast([None] * 4, [0, 1, 1, 0])) == [1, 2, 2, 1]


def test_the_face_outweighs_the_clothes():
    assert people(range(4), cast([0, 0, 1, 2], [0, 1, 2, 2])) == [1, 1, 2, 3]


def test_profiles_are_judged_by_their_colours_unless_a_full_face_is_like_them():
    def turned(portrayals, *tracks):
        return portrayals | {
            t: replace(portrayals[t], embedding=portrayals[t].embedding / 50, clarity=0.06) for t in tracks
        }

    assert people(range(4), turned(cast([0, 1, 9, 9], [0, 1, 0, 1]), 3, 4)) == [1, 2, 1, 2]
    assert people(range(2), turned(cast([0, 0], [0, 1]), 2)) == [1, 1]


@pytest.mark.parametrize("likeness", [0, 1, 4])
def test_the_scale_comes_from_the_video_and_not_from_the_embedder(likeness):
    faces = [0, 1, 2, 3, 0, 2, 4, 1]
    assert people([0, 0, 1, 1, 2, 3, 4, 5], cast(faces, [0] * 8, likeness=likeness)) == [n + 1 for n in faces]


def test_twins_in_view_together_are_two_people_and_in_doubt():
    grouping = group_tracks(in_shots([0, 0, 1, 2, 2, 3, 3, 4]), cast([0, 0, 0, 1, 2, 3, 4, 1]))
    assert grouping.people[1] != grouping.people[2]
    assert grouping.people[3] in (1, 2)
    assert grouping.confidence[3] < 0.3
    assert grouping.confidence[8] > 0.8


def test_decisions_outweigh_looks_and_draw_in_further_tracks():
    assert people(range(3), cast([0, 0, 1]), apart=[(1, 2)]) == [1, 2, 3]
    assert people([0, 0, 1], cast([0, 0, 0]), together=[{1, 2}]) == [1, 1, 1]
    grouping = group_tracks(in_shots(range(4)), cast([0, 1]), together=[{1, 2}, {2, 4}])
    assert grouping.people == {1: 1, 2: 1, 3: 2, 4: 1}
    assert grouping.confidence == {1: 1, 2: 1, 3: 0, 4: 1}


def test_decisions_that_cannot_be_kept_are_refused():
    with pytest.raises(BadArgumentError, match="Tracks 1 and 3 cannot be both"):
        people(range(3), cast([0, 1, 2]), together=[{1, 2}, {2, 3}], apart=[(1, 3)])
    with pytest.raises(BadArgumentError, match="no track 9"):
        people(range(3), cast([0, 1, 2]), apart=[(1, 9)])


@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.integers(0, n) for n in (8, 2, 2, 3)]), min_size=1, max_size=14))
def test_no_decision_and_no_shared_shot_is_ever_overridden(rows):
    shots, faces, sides, says = (dict(enumerate(column, 1)) for column in zip(*rows, strict=True))
    together = [[t for t in sides if sides[t] == side and says[t] == 0] for side in range(3)]
    apart = [(a, b) for a, b in combinations(sides, 2) if sides[a] != sides[b] and says[a] + says[b] < 2]
    portrayals = {t: p for t, p in cast(list(faces.values())).items() if t % 5}
    grouping = group_tracks(in_shots(shots.values()), portrayals, together=together, apart=apart)
    for a, b in combinations(sides, 2):
        if any(a in group and b in group for group in together):
            assert grouping.people[a] == grouping.people[b]
        elif (a, b) in apart or shots[a] == shots[b]:
            assert grouping.people[a] != grouping.people[b]
    assert all(0 <= confidence <= 1 for confidence in grouping.confidence.values())


def test_people_are_known_again_across_an_hour_of_shots():
    faces = [n % 41 for n in range(1700)]
    assert people([n // 2 for n in range(1700)], cast(faces)) == [face + 1 for face in faces]


def test_a_palette_tells_people_apart_whatever_the_exposure():
    def palette(person, gain):
        picture = Picture.from_bgr(cv2.convertScaleAbs(scene((person, 240)), alpha=gain))
        return palette_of(bust(picture, np.array([203, 70, 74, 100], np.float32)))

    likeness = np.array([[palette(a, 1) @ palette(b, 0.7) for a in range(4)] for b in range(4)])
    assert np.diag(likeness).min() > 0.95
    assert likeness[~np.eye(4, dtype=bool)].max() < 0.7
