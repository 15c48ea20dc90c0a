"""Grouping again, around users' decisions and the numbers that they know."""

from dataclasses import replace
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.vvad.people.test_grouping import cast
from vvad.people.numbering import Membership, number_people
from vvad.people.regrouping import regroup
from vvad.people.roster import Roster


def roster(groups, *, shots=None, names=None, settled=(), last=None):
    """Tracks count from 1. By default each has a shot of its own, and the numbers are in use."""
    faces = {
        track: Membership(group, (names or {}).get(track), [(50 * shot, 50 * shot + 50)])
        for track, (group, shot) in enumerate(zip(groups, shots or range(len(groups)), strict=True), 1)
    }
    return Roster(faces, frozenset(settled), max(groups) if last is None else last)


def placed(before, portrayals):
    faces = dict(before.faces)
    for track, to in regroup(before, portrayals).items():
        faces[track] = replace(faces[track], group=to.group, name=to.host and faces[to.host].name)
    return faces


def groups(before, faces):
    return [face.group for face in placed(before, cast(faces)).values()]


def test_numbers_are_dense_until_they_are_in_use_and_then_never_pass_on():
    assert groups(roster([1, 2, 3, 0, 0], last=0), [5, 5, 6, 7, 6]) == [1, 1, 2, 3, 2]
    assert groups(roster([1, 2, 3, 0, 0]), [5, 5, 6, 7, 6]) == [1, 1, 3, 4, 3]
    assert groups(roster([1, 1, 1, 0], last=9), [5, 6, 6, 7]) == [10, 1, 1, 11]


def test_a_join_of_two_unlike_parts_lasts():
    assert groups(roster([1] * 7, settled=[1, 4, 5, 6, 7]), [0, 0, 0, 1, 1, 1, 1]) == [1] * 7


def test_a_track_without_a_portrayal_stays_with_its_person():
    faces = placed(roster([1, 2, 2, 3]), cast([4, 4]))
    assert [face.group for face in faces.values()] == [2, 2, 2, 3]


def test_a_lone_face_is_in_no_doubt():
    assert regroup(roster([0]), {})[1].confidence is None


@settings(max_examples=80)
@given(
    st.lists(
        st.tuples(
            *(st.integers(0, most) for most in (5, 9, 3)),
            st.sampled_from([None, None, None, "Ann", "Bo"]),
            st.sampled_from([False, False, True]),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_nothing_that_a_user_decided_is_overridden(rows):
    numbers, shots, faces, names, settled = map(list, zip(*rows, strict=True))
    old = [track for track, number in enumerate(numbers, 1) if number]
    before = roster(
        numbers,
        shots=shots,
        names={track: names[track - 1] for track in old},
        settled=[track for track in old if settled[track - 1]],
        last=7,
    )
    after = placed(before, {track: p for track, p in cast(faces).items() if track % 4})
    were, are = number_people({track: before.faces[track] for track in old}), number_people(after)
    decided = [track for track in old if before.is_decided(track)]
    assert all(after[track] == before.faces[track] for track in decided)
    for a, b in combinations(after, 2):
        if a in decided and b in decided and None in (after[a].name, after[b].name):
            assert (are[a] == are[b]) == (were[a] == were[b])
        if shots[a - 1] == shots[b - 1] and are[a] == are[b]:
            assert before.faces[a].group == before.faces[b].group != 0 or (a in decided and b in decided)
    for number in {face.group for face in after.values()} - set(range(8, 30)):
        assert any(after[track].group == before.faces[track].group == number for track in old)
