import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.labeller import Labeller, chromium, find_chromium
from tests.support.running import Server

NO_SUGGESTIONS = """if (location.port) localStorage["vvad/source"] ??= '""'"""


@pytest.fixture(scope="session")
def browser():
    """Each of its contexts is the owner's on every server. One from `new_strangers_context` is nobody's."""
    if find_chromium() is None:
        pytest.skip("needs Chromium or Chrome on the PATH, or named by VVAD_TEST_BROWSER")
    expect.set_options(timeout=15_000)
    with chromium() as launched:
        owners = []

        def new_context(**options):
            context = launched.new_strangers_context(**options)
            owners.append(context)
            context.on("close", lambda _: owners.remove(context))
            for server in Server.running:
                server.let_in(context)
            return context

        launched.new_strangers_context, launched.new_context = launched.new_context, new_context
        Server.on_start.append(lambda server: [server.let_in(context) for context in list(owners)])
        yield launched
        Server.on_start.pop()


@contextmanager
def watched_context(browser):
    """Fails on any script error, and on any request to another machine."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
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


@pytest.fixture(scope="module")
def awkward_server(awkward_project, tmp_path_factory):
    with Server(shutil.copytree(awkward_project, tmp_path_factory.mktemp("awkward") / "project")) as running:
        yield running


@pytest.fixture(scope="module")
def awkward_labeller(browser, awkward_server):
    """One page for many files, since loading it takes longer than most of their tests."""
    with watched_context(browser) as context:
        context.add_init_script(NO_SUGGESTIONS)
        yield Labeller(context.new_page(), awkward_server, "constant.mp4")
