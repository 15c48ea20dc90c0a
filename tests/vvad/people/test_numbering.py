from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from vvad.people.numbering import Membership, in_view_together, number_people

ranges = st.tuples(st.integers(0, 150), st.integers(1, 40)).map(lambda pair: (pair[0], sum(pair)))
memberships = st.builds(
    Membership, st.integers(1, 6), st.sampled_from([None, "host", "guest"]), st.lists(ranges, max_size=2)
)


def test_one_name_is_one_person_unless_both_are_in_view():
    tracks = {
        10: Membership(4, "host", [(0, 100)]),
        11: Membership(2, "host", [(95, 200)]),
        12: Membership(3, None, [(200, 300)]),
        13: Membership(5, "host", [(150, 200)]),
        14: Membership(3, "guest", [(300, 400)]),
    }
    assert number_people(tracks) == {10: 2, 11: 2, 12: 3, 13: 5, 14: 6}


@given(st.lists(ranges, max_size=5), st.lists(ranges, max_size=5))
def test_being_in_view_together_is_any_pair_sharing_more_than_twelve_frames(one, other):
    shared = [len(set(range(*a)) & set(range(*b))) for a in one for b in other]
    assert in_view_together(one, other) == (max(shared, default=0) > 12)


@given(st.dictionaries(st.integers(1, 20), memberships))
def test_a_person_has_one_name_and_only_a_name_joins_two_groups(tracks):
    people = number_people(tracks)
    for (a, one), (b, other) in combinations(tracks.items(), 2):
        if (one.group, one.name) == (other.group, other.name):
            assert people[a] == people[b]
        elif one.name != other.name or one.name is None or in_view_together(one.present, other.present):
            assert people[a] != people[b]
