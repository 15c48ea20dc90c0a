"""The Export page: its preview of clips, and a download that belongs to the choices on the screen."""

from zipfile import ZipFile

from playwright.sync_api import expect


def test_clips_are_previewed_and_a_download_goes_when_the_choices_change(server, page):
    page.goto(f"{server.url}/export")
    page.get_by_role("combobox", name="Format").click()
    page.get_by_role("option", name="Video clips").click()
    page.get_by_role("radio", name="Mouth").click()
    least = page.get_by_role("spinbutton", name="At least, seconds")
    least.fill("1.5")
    least.press("Enter")
    expect(page.get_by_text("--region=mouth --size=128x96 --min-length=1.5")).to_be_visible()
    expect(page.get_by_text("their clip would be too short")).to_be_visible()
    page.wait_for_function("document.querySelector('video')?.videoWidth === 128")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "manifest.csv" in ZipFile(download.value.path()).namelist()
    expect(page.get_by_text("Ready:")).to_be_visible()
    least.fill("500")
    least.press("Enter")
    expect(page.get_by_text("These choices leave no clip.")).to_be_visible()
    expect(page.get_by_text("Ready:")).to_have_count(0)
