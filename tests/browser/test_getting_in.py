"""How a browser comes by its credential."""

from playwright.sync_api import expect

from dashboard.server.credentials import forwarding_page, invitation
from dashboard.workflows.project import Project


def test_a_bookmark_asks_for_the_link_once_and_the_owner_returns_from_an_annotators(server, browser):
    project, bookmark = (
        Project(server.project),
        f"http://localhost:{server.port}/label?video=3&face=1&frame=7",
    )
    with browser.new_strangers_context() as context:
        page = context.new_page()
        page.goto(bookmark)
        page.get_by_label("Your link").fill(f"{server.url}/join/wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That link does not open this project.")
        page.get_by_label("Your link").fill(f" {server.entrance} with the project")
        page.keyboard.press("Enter")
        expect(page.locator("#frame")).to_have_text("frame 7")
        assert page.url == bookmark

        with forwarding_page(project, server.entrance) as file:
            page.goto(file.as_uri(), wait_until="commit")
            page.wait_for_url(f"{server.url}/", wait_until="commit")
        page.goto(invitation(project, "<b>guest</b>", blind=True))
        expect(page.get_by_text("This browser is working as the annotator <b>guest</b>")).to_be_visible()
        page.get_by_role("link", name="Be the owner again").click()
        expect(page.get_by_role("link", name="Export")).to_be_visible()
