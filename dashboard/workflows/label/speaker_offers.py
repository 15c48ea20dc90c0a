"""Names from other videos for a video's unnamed people. They are only offered: a user confirms each."""

from collections import defaultdict

from dashboard.workflows.project import Project
from dashboard.workflows.project.gallery import gallery_of
from db.queries.lanes import Lane, unlabelled_lanes
from db.queries.rows import find_video, speaker_name
from vvad.faces.portrayal_files import latest_embedder, load_portrayals, portrayal_file
from vvad.people.grouping import pairs_in_view
from vvad.people.recognising import likeness_of, recognise


def speaker_offers(project: Project, video_id: int) -> dict[int, str]:
    """Return by person's number the speaker from another video whom an unnamed person plainly resembles.

    Colours alone give no offers. It reads only the cache and the database, and never runs or fetches a model.
    """
    with project.store.read() as session:
        video = find_video(session, video_id)
        if video is None or not (tag := latest_embedder(project.video_cache(video))):
            return {}
        lanes = unlabelled_lanes(session, video_id)
        names, company = {lane.person: lane.speaker for lane in lanes}, _company(lanes)
        if not company:
            return {}
        file = portrayal_file(project.video_cache(video), tag)
        portrayals, tracks = (
            load_portrayals(file, {lane.id: lane.present for lane in lanes}),
            defaultdict(list),
        )
        for lane in lanes:
            tracks[lane.person].append(portrayals.get(lane.id))
        people = {person: seen for person in tracks if (seen := likeness_of(tracks[person])) is not None}
        gallery = gallery_of(project, session, tag)
        elsewhere = set(gallery.speakers[gallery.videos != video_id].tolist())
        matches = recognise(people, company, gallery.speakers, gallery.likenesses)
        offers = {
            person: speaker_name(session, match) for person, match in matches.items() if match in elsewhere
        }
    # Nobody is in view twice, whether they are named already or only about to be.
    names |= offers
    return {
        person: name
        for person, name in sorted(offers.items())
        if all(names[other] != name for other in company[person])
    }


def _company(lanes: list[Lane]) -> dict[int, set[int]]:
    """Return for each unnamed person the others who are ever in view with them."""
    company: dict[int, set[int]] = {lane.person: set() for lane in lanes if lane.speaker is None}
    for pair in pairs_in_view(
        {n: [range(*within) for within in lane.present] for n, lane in enumerate(lanes)}
    ):
        one, other = (lanes[n].person for n in pair)
        if one != other:
            company.get(one, set()).add(other)
            company.get(other, set()).add(one)
    return company
