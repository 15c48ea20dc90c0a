import shutil
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.clips import beep, steady, write_clip
from tests.support.labeller import Labeller, find_chromium, find_firefox, launch
from tests.support.running import Server, eventually, vvad

NO_SUGGESTIONS = """if (location.port) localStorage["vvad/source"] ??= '""'"""


@pytest.fixture(scope="session")
def browsers():
    """By name. Each of their contexts is the owner's on every server. One from `new_strangers_context` is nobody's."""
    expect.set_options(timeout=15_000)
    owners = []

    @cache
    def launched(name):
        if {"chromium": find_chromium, "firefox": find_firefox}[name]() is None:
            pytest.skip(f"needs {name.capitalize()} on the PATH")
        browser = stack.enter_context(launch(playwright, name))

        def new_context(**options):
            context = browser.new_strangers_context(**options)
            owners.append(context)
            context.on("close", lambda _: owners.remove(context))
            for server in Server.running:
                server.let_in(context)
            return context

        browser.new_strangers_context, browser.new_context = browser.new_context, new_context
        return browser

    Server.on_start.append(lambda server: [server.let_in(context) for context in list(owners)])
    with sync_playwright() as playwright, ExitStack() as stack:
        yield launched
    Server.on_start.pop()


@pytest.fixture(scope="module")
def browser(browsers, request):
    """Chromium, unless a test is marked with `in_both_browsers`."""
    return browsers(getattr(request, "param", "chromium"))


@contextmanager
def watched_context(browser):
    """Fails on any script error, and on any request to another machine."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce") as context:
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on(
            "request",
            lambda request: (
                request.url.startswith(("http://127.0.0.1:", "data:", "blob:")) or faults.append(request.url)
            ),
        )
        yield context
    assert faults == []


@pytest.fixture
def context(browser):
    with watched_context(browser) as context:
        yield context


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def without_suggestions(context):
    context.add_init_script(NO_SUGGESTIONS)


@pytest.fixture
def labeller(server, page, without_suggestions):
    """On the demo's two-person scene: 300 frames at 25 a second, with no labels."""
    return Labeller(page, server, "conversation.mp4")


@pytest.fixture(scope="session")
def lasting_server(demo_template, tmp_path_factory):
    with Server(shutil.copytree(demo_template, tmp_path_factory.mktemp("lasting") / "project")) as server:
        yield server


@pytest.fixture
def reused_server(lasting_server, demo_template):
    """Before each test it is started again if it was stopped, and the demo's database is put back."""
    if lasting_server.process.poll() is not None:
        lasting_server.start()
    lasting_server.idle()
    with (
        closing(sqlite3.connect(demo_template / "workbench.sqlite")) as fresh,
        closing(sqlite3.connect(lasting_server.project / "workbench.sqlite")) as used,
    ):
        fresh.backup(used)
    # They are filed by the revision of the boxes, which has just gone back.
    for scores in (lasting_server.project / "cache").glob("videos/*/scores"):
        shutil.rmtree(scores)
    return lasting_server


@pytest.fixture(scope="module")
def lasting_labeller(browser, lasting_server):
    with watched_context(browser) as context:
        context.add_init_script(NO_SUGGESTIONS)
        yield Labeller(context.new_page(), lasting_server, "conversation.mp4")


@pytest.fixture
def reused_labeller(lasting_labeller, reused_server):
    """As `labeller`, on a page that is loaded once, since that takes longer than most tests."""
    page = lasting_labeller.page
    page.unroute_all(behavior="ignoreErrors")
    for other in set(page.context.pages) - {page}:
        other.close()
    page.evaluate(f"localStorage.clear(); {NO_SUGGESTIONS}")
    expect(page.locator("[data-test-connection-state=CONNECTED]")).to_be_attached()
    lasting_labeller.open("conversation.mp4").page.locator("#speed").select_option("1")
    return lasting_labeller


@pytest.fixture(scope="module")
def awkward_server(browser, awkward_project, tmp_path_factory):
    """It also has `flash.mpg`, with a white picture and a beep at 2 s."""
    folder = shutil.copytree(awkward_project, tmp_path_factory.mktemp("served") / "project")
    images = [np.full((96, 96, 3), 255 * (n == 50), np.uint8) for n in range(75)]
    options = {"codec": "mpeg1video", "sound": beep(3, 2), "sound_codec": "mp2"}
    flash = write_clip(folder.with_name("flash.mpg"), images, steady(75), **options)
    vvad("add", flash, "--project", folder).check_returncode()
    with Server(folder) as running:
        yield running


@pytest.fixture(scope="module")
def awkward_labeller(browser, awkward_server):
    """One page for many files, since loading it takes longer than most of their tests."""
    with watched_context(browser) as context:
        context.add_init_script(NO_SUGGESTIONS)
        page = context.new_page()
        page.set_viewport_size({"width": 900, "height": 600})  # Without a graphics card, each pixel costs.
        labeller = Labeller(page, awkward_server, "two-rates.mp4", frame=3)
        # It opens on the frame in its address, though it may not be painted yet.
        eventually(lambda: labeller.number_on_screen() == 3, 15)
        yield labeller
