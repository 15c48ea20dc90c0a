"""The Team page's buttons."""

from functools import partial

import pytest
from streamlit.testing.v1 import AppTest

from dashboard.pages import team
from dashboard.pages.widgets.team_outcomes import Outcomes
from dashboard.server.credentials import renewal, still_works
from tests.support.annotators import annotator, labels, send
from tests.support.running import query

pytestmark = pytest.mark.parametrize("demo_on_each", ["sqlite"], indirect=True)


@pytest.fixture
def page(owner, monkeypatch):
    monkeypatch.setattr(team, "send_waiting_edits", lambda project: None)

    def script(draw):
        draw()

    return AppTest.from_function(script, args=[partial(team.show, owner, None)], default_timeout=60)


def press(page, title):
    (button,) = (button for button in page.button if button.label.replace("\\", "") == title)
    assert not button.click().run().exception


def test_a_link_stays_on_show_until_it_stops_working(owner, page):
    page.run().text_input[0].set_value("a")
    press(page, "Invite")
    link = page.code[0].value
    page.text_input[0].set_value("A")
    press(page, "Invite")
    assert "already an annotator" in page.error[0].value
    assert [code.value for code in page.code] == [link]
    assert still_works(owner, link)

    page.selectbox[0].select("a").run()
    press(page, "Show suggestions")
    press(page, "Make a new link for a")
    assert [still_works(owner, one) for one in (link, page.code[0].value)] == [False, True]
    press(page, "Revoke the link of a")
    assert list(page.code) == []
    assert query(owner.root, "SELECT secret_hash, blind FROM layers WHERE name = 'a'") == [(None, False)]


def test_a_button_acts_once_however_often_its_click_arrives(owner):
    annotator(owner, "a")
    links, outcomes = [], Outcomes()
    pressed = outcomes.once(lambda: links.append(renewal(owner, "a")) or "")
    pressed()
    pressed()
    assert [still_works(owner, link) for link in links] == [True]


def test_videos_are_assigned_and_labels_copied_and_removed(owner, page):
    send(annotator(owner, "a"), strokes=[(0, 10, "speaking")])
    annotator(owner, "b")
    page.run().segmented_control[0].set_value("Videos").run()
    page.multiselect[0].set_value(["a", "b"])
    page.number_input[0].set_value(1).run()
    for _ in range(2):
        press(page, "Assign the videos")
        assert query(owner.root, "SELECT count(*) FROM assignments") == [(11,)]
    assert page.dataframe[0].value.iloc[0].tolist() == ["conversation.mp4", "–", "a", "–"]

    page.segmented_control[0].set_value("Agreement").run()
    press(page, "Copy undisputed labels to the reference")
    assert labels(owner) == {1: [(0, 10, "speaking")]}
    press(page, "Remove them")
    assert labels(owner) == {}
