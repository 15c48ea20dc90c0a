"""Driving the Label page in a browser."""

import os
import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.clips import number_in
from tests.support.running import stored_segments, video_id

INSECURE_NAME = "workbench.test"
"""Leads to this machine, but the browser does not trust it as it does the loopback address."""


in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True, scope="module")


def find_chromium():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
    usual = (
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    )
    return next(
        filter(None, map(shutil.which, (os.environ.get("VVAD_TEST_BROWSER", ""), *names, *usual))), None
    )


def find_firefox():
    return next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)


BRIEF_PAGES = "--js-flags=--max-opt=2 --min-semi-space-size=64"
"""A test's page lives for seconds, so fully optimising its scripts would cost more than it saves."""


def launch(playwright, name, chromium_flags=(BRIEF_PAGES,)):
    """The machine's own browser, since Playwright's builds lack H.264."""
    if name == "firefox":
        return playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=find_firefox(),
            firefox_user_prefs={
                "media.autoplay.default": 0,
                # Each further content process costs a start of its own.
                "fission.autostart": False,
                "javascript.options.ion": False,
                "dom.ipc.processPrelaunch.enabled": False,
            },
        )
    return playwright.chromium.launch(
        executable_path=find_chromium(),
        args=[
            "--disable-background-networking",
            "--disable-gpu",
            *chromium_flags,
            f"--host-resolver-rules=MAP {INSECURE_NAME} 127.0.0.1",
        ],
    )


@contextmanager
def chromium():
    """For timings, so it runs scripts as a user's browser does."""
    with sync_playwright() as playwright, launch(playwright, "chromium", ()) as browser:
        yield browser


class Labeller:
    def __init__(self, page, server, name, face=1, frame=0):
        self.page, self.server, self.name = page, server, name
        self.id = video_id(server.project, name)
        page.goto(f"{server.url}/label?video={self.id}&face={face}&frame={frame}")
        self.shows(frame)

    def open(self, name):
        """Through the page's own search."""
        self.name, self.id = name, video_id(self.server.project, name)
        self.page.locator("#search").fill(name)
        self.page.get_by_role("option", name=name, exact=True).dispatch_event("pointerdown")
        self.page.wait_for_function(
            "end => new RegExp(end).test(location.search)", arg=f"video={self.id}&.*frame=0$", polling=30
        )
        self.shows(0)
        return self

    def evaluate(self, element_id, function):
        """Calls a JavaScript function with that element. In Firefox, a locator takes forty times as long to do so."""
        return self.page.evaluate(
            f"""id => {{
              const host = [...document.querySelectorAll("div")].find(div => div.shadowRoot?.getElementById(id));
              return ({function})(host.shadowRoot.getElementById(id));
            }}""",
            element_id,
        )

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def frame(self):
        return int(self.page.locator("#labeller").get_attribute("data-frame"))

    def shows(self, frame):
        expect(self.page.locator("#frame")).to_have_text(f"frame {frame}")

    def step(self, frames):
        """Presses the right arrow so often, all at once, so that the browser draws only the last picture."""
        self.page.evaluate(
            """frames => {
              const key = {key: "ArrowRight", code: "ArrowRight", bubbles: true};
              for (let n = 0; n < frames; n++)
                for (const type of ["keydown", "keyup"]) document.body.dispatchEvent(new KeyboardEvent(type, key));
            }""",
            frames,
        )

    def step_to(self, frame):
        self.press("Home")
        self.step(frame)
        self.shows(frame)

    def mark(self, first, last, key):
        self.step_to(first)
        self.press("i")
        self.step(last - first)
        self.press("o", key)

    def state(self, state):
        expect(self.page.locator("#saved")).to_have_attribute("data-state", state)

    def stored(self, face=1):
        self.state("saved")
        return stored_segments(self.server.project, self.name, face)

    def picture(self):
        """What is really on the screen where the video is."""
        area = self.evaluate(
            "video",
            """video => {
              const {left, top, width, height} = video.getBoundingClientRect();
              const scale = Math.min(width / video.videoWidth, height / video.videoHeight);
              const [w, h] = [video.videoWidth * scale, video.videoHeight * scale];
              return {x: left + (width - w) / 2, y: top + (height - h) / 2, width: w, height: h};
            }""",
        )
        self.area = area
        return cv2.imdecode(np.frombuffer(self.page.screenshot(clip=area), np.uint8), cv2.IMREAD_COLOR)

    def number_on_screen(self):
        return number_in(self.picture())

    def number_decoded(self):
        """Of the picture that the video element holds. It costs far less than a look at the screen."""
        row = self.evaluate(
            "video",
            """video => {
              const pen = new OffscreenCanvas(120, 12).getContext("2d");
              pen.drawImage(video, 0, 0, 120, 12);
              return [...pen.getImageData(0, 0, 120, 1).data.filter((_, index) => index % 4 === 1)];
            }""",
        )
        return number_in(np.tile(row, (12, 1)))

    def on_picture(self, across, down):
        """The place on the page of a point given in shares of the picture."""
        self.picture()
        return self.area["x"] + across * self.area["width"], self.area["y"] + down * self.area["height"]

    def on_lane(self, share, row=0):
        area = self.evaluate("lanes", "lanes => lanes.getBoundingClientRect().toJSON()")
        return area["x"] + share * area["width"], area["y"] + 60 + 46 * row + 32

    def colour_on_lane(self, share, row=0):
        """At half of its height, where no label's word is written."""
        x, y = self.on_lane(share, row)
        shot = self.page.screenshot(clip={"x": x, "y": y - 9, "width": 1, "height": 1})
        return (
            "#"
            + bytes(cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR)[0, 0, ::-1]).hex().upper()
        )

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def suggest_from(self, source):
        self.page.locator("#source").select_option(source)
        expect(self.page.locator("#suggesting")).to_have_text("", timeout=120_000)
