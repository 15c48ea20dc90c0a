"""Who is in a team, and who has which video."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.cli import build_parser
from dashboard.cli.team_actions import ACTIONS
from dashboard.server.credentials import invitation, still_works
from dashboard.workflows.team.assigning import assign, deal, who_has_what, withdraw
from tests.support.annotators import TALK, annotator, labels, send
from tests.support.running import query
from vvad.errors import WorkbenchError


def team(owner, *arguments):
    options = build_parser().parse_args(["team", *arguments])
    return ACTIONS[options.action](owner, options)


def test_a_name_that_is_taken_is_refused_however_it_is_typed(owner):
    link = invitation(owner, "Zoë K", blind=False)
    for name in ("Zoë K", " ZOË  k", "Zoe\u0308 K", "Reference"):
        with pytest.raises(WorkbenchError, match="another name"):
            invitation(owner, name, blind=True)
    assert still_works(owner, link)


def test_a_renewed_link_keeps_the_labels_and_the_setting(owner):
    first = team(owner, "invite", "a", "--suggestions")
    send(owner.on_layer("a"), strokes=[(0, 5, "silent")])
    second = team(owner, "renew", "A")
    assert (still_works(owner, first), still_works(owner, second)) == (False, True)
    assert labels(owner.on_layer("a")) == {1: [(0, 5, "silent")]}
    assert query(owner.root, "SELECT blind FROM layers WHERE name = 'a'") == [(False,)]
    assert team(owner, "suggestions", "a", "hide") == "Suggestions are hidden from a."
    assert query(owner.root, "SELECT blind FROM layers WHERE name = 'a'") == [(True,)]
    assert still_works(owner, second)


def test_assigning_again_gives_no_video_more_people_than_were_asked_for(owner):
    for name in "abc":
        annotator(owner, name)
    assert assign(owner, ["a", "b"], text="clip", each=1) == "Assigned 4 videos to a, 4 videos to b."
    assert assign(owner, ["b", "a"], text="clip", each=1).startswith("Nothing changed")
    assert assign(owner, ["a", "b", "c"], each=1) == "Assigned 0 videos to a, 0 videos to b, 3 videos to c."
    assert [len(row.to_do) for row in who_has_what(owner)] == [1] * 11
    assert assign(owner, ["c"], each=2) == (
        "Assigned 8 videos to c. Choose more people to give 3 videos 2 annotators."
    )


def test_withdrawing_counts_what_it_took_and_a_finished_video_is_not_dealt_again(owner):
    a, _ = annotator(owner, "a"), annotator(owner, "b")
    assign(owner, ["a"], text=TALK)
    send(a, type="done", done=True)
    assert withdraw(owner, ["b"]) == "Nothing changed: they are assigned no video that matches."
    assert withdraw(owner, ["a"]) == "Withdrew 1 video from a. With none assigned, a is offered every video."
    assert assign(owner, ["b"], each=1) == "Assigned 10 videos to b."


def test_the_list_shows_who_has_a_video_and_how_far_they_are(owner):
    _, b, c = (annotator(owner, name) for name in "abc")
    team(owner, "assign", "a", "b", "c", "--match", TALK)
    send(b, strokes=[(0, 5, "silent")])
    send(c, type="done", done=True)
    assert [line.split() for line in team(owner, "videos").splitlines()[:3]] == [
        ["Video", "To", "do", "Begun", "Done"],
        [TALK, "a", "b", "c"],
        ["s1/clip-1.mp4", "–", "–", "–"],
    ]
    assert "still assigned 1 unfinished video" in team(owner, "revoke", "a")


@given(st.integers(0, 40), st.integers(1, 6), st.integers(1, 6))
def test_dealing_is_even_and_gives_each_video_its_number(videos, people, each):
    shares = deal({video: set() for video in range(videos)}, list(range(people)), each)
    sizes = list(map(len, shares.values()))
    assert max(sizes) - min(sizes) <= 1
    assert Counter(v for share in shares.values() for v in share) == dict.fromkeys(
        range(videos), min(each, people)
    )


def test_dealing_gives_every_two_people_videos_in_common():
    shares = deal({video: set() for video in range(12)}, [1, 2, 3, 4], 2)
    assert [len(a & b) for a, b in combinations(shares.values(), 2)] == [2] * 6
