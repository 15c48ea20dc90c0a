"""An owner and two annotators, over plain HTTP on a name that is not the loopback's."""

import re

from playwright.sync_api import expect

from dashboard.colours import LABELS
from dashboard.server.credentials import invitation, revoke
from dashboard.workflows.project import Project
from dashboard.workflows.team.assigning import assign
from tests.support.labeller import INSECURE_NAME, Labeller
from tests.support.running import Server, eventually, query


def test_annotators_are_invited_label_blind_and_the_owner_settles_their_dispute(demo, browser, page):
    with Server(demo, "serve", "--host", "0.0.0.0") as server:
        page.goto(server.entrance)
        page.get_by_role("link", name="Team").click()
        page.get_by_role("textbox", name="New annotator's name").fill("first")
        page.get_by_role("button", name="Invite").dblclick()
        expect(page.get_by_role("textbox", name="New annotator's name")).to_have_value("")
        page.get_by_role("button", name="Invite").click()
        links = [
            page.get_by_text(re.compile("/join/")).inner_text(),
            invitation(Project(demo), "second", blind=True),
        ]
        assign(Project(demo), ["first", "second"], text="unlabelled")

        # A browser gives such a page no locks and no UUIDs.
        server.url = f"http://{INSECURE_NAME}:{server.port}"
        for link, last in zip(links, (49, 59), strict=True):
            with browser.new_strangers_context(viewport={"width": 1366, "height": 768}) as context:
                own = context.new_page()
                own.goto(f"{server.url}/join/{link.strip().rpartition('/')[2]}")
                expect(own.get_by_text("0 of 2 done")).to_be_visible()
                assert not own.evaluate("isSecureContext")
                expect(own.get_by_role("link", name="Export")).to_have_count(0)
                labeller = Labeller(own, server, "s1/unlabelled.mp4")
                expect(own.locator("#source")).to_be_hidden()
                assert labeller.colour_on_lane(0.4) not in LABELS.values()
                labeller.mark(25, last, "s")
                labeller.press("r", "Enter")
                expect(own.locator("#search")).to_have_attribute("placeholder", "s2/unlabelled.mp4")
                labeller.shows(0)
                labeller.press("Enter")
                expect(own.locator("#notice")).to_contain_text("This video has no labels yet")
                labeller.press("Shift+Enter", "Enter")
                expect(own.locator("#notice")).to_have_text("All of your videos are done.")
                labeller.press("Enter")
                labeller.state("saved")
                revoke(Project(demo), "first" if last == 49 else "second")
                expect(own.locator("#saved")).to_contain_text("link")
                labeller.press("/", "s")
                expect(own.locator("#matches")).to_contain_text("link")
        assert query(demo, "SELECT count(*) FROM assignments WHERE done") == [(4,)]

        page.get_by_role("radio", name="Agreement", exact=True).click()
        expect(
            page.get_by_text("over the 100 frames that two or more have labelled is 0.762")
        ).to_be_visible()
        page.get_by_role("radio", name="Disagreements").click()
        expect(page.locator("#count")).to_have_text("1 of 1")
        expect(page.locator("#reviewer")).to_have_attribute("data-showing", "true")
        page.keyboard.press("n")
        settled = "SELECT start, stop, label FROM segments WHERE layer_id = 1 AND origin = 'drawn'"
        eventually(lambda: query(demo, settled) == [(50, 60, "silent")])
