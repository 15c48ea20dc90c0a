"""A server that is open to a team."""

import os
import shutil
import time

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from dashboard.server.api.routes import routes
from dashboard.server.credentials import (
    TRUSTED_SECONDS,
    Credentials,
    invitation,
    renewal,
    revoke,
)
from dashboard.workflows.project import Project
from tests.support.running import Server

PAGES = [
    "/",
    "/label",
    "/export",
    "/_stcore/health",
    "/_stcore/metrics",
    "/media/a.csv",
    "/favicon.png",
    "/nowhere",
]


@pytest.fixture(scope="module")
def server(demo_template, tmp_path_factory):
    folder = shutil.copytree(demo_template, tmp_path_factory.mktemp("team") / "project")
    with Server(folder, "serve", "--host", "0.0.0.0") as running:
        yield running


@pytest.fixture(scope="module")
def project(server):
    return Project(server.project)


def carrying(project, secret):
    return {"Cookie": f"{Credentials(project).cookie}={secret}"}


def invited(project, name, blind=True):
    return invitation(project, name, blind=blind).rpartition("/")[2]


def paths(project):
    return [
        route.path_format.format(video=1, job=1, path="api.js", key="k") for route in routes(project, None)
    ]


def websocket(server, headers):
    return connect(
        f"ws://127.0.0.1:{server.port}/_stcore/stream",
        additional_headers=headers,
        origin=server.url,
        proxy=None,
    )


def test_every_route_refuses_a_missing_wrong_revoked_or_replaced_credential(server, project):
    revoked, replaced = invited(project, "gone"), invited(project, "renewed")
    revoke(project, "gone")
    renewal(project, "renewed")
    for headers in (
        {"Cookie": ""},
        {"Cookie": "", "X-Vvad-Layer": "1"},
        *(carrying(project, s) for s in ("", "wrong", revoked, replaced)),
    ):
        for path in (*paths(project), *PAGES, f"/join/{revoked}"):
            for method in ("GET", "POST", "PUT"):
                assert server.http.request(method, path, headers=headers).status_code == 401, (method, path)
        with pytest.raises(InvalidStatus):
            websocket(server, headers)


def test_a_link_sets_a_cookie_that_scripts_cannot_read_and_foreign_pages_cannot_use(server, project):
    secret = invited(project, "new")
    welcome = httpx.get(f"{server.url}/join/{secret}", trust_env=False)
    assert (welcome.status_code, welcome.headers["location"]) == (303, "/")
    assert "HttpOnly" in welcome.headers["set-cookie"]
    assert secret.encode() not in b"".join(
        path.read_bytes() for path in server.project.glob("workbench.sqlite*")
    )
    assert server.http.get("/api/videos/1/clock", headers=carrying(project, secret)).status_code == 200
    assert (
        server.http.get(
            "/api/videos", headers=carrying(project, secret) | {"Origin": "http://other.example"}
        ).status_code
        == 403
    )


def test_an_annotator_cannot_do_or_pose_as_the_owner(server, project):
    headers = carrying(project, invited(project, "curious")) | {"X-Vvad-Layer": "1"}
    for method, path in (
        ("PUT", "/api/uploads?name=a.mp4"),
        ("POST", "/api/uploads/add"),
        *(("POST", f"/api/videos/1/{job}") for job in ("follow", "accept", "group")),
        ("GET", "/api/videos/1/names"),
        ("GET", "/api/exports/k"),
        ("GET", "/export"),
        ("GET", "/media/a.csv"),
        ("PUT", "/_stcore/upload_file/a/b"),
    ):
        assert server.http.request(method, path, headers=headers).status_code == 403, path
    owners = server.http.get(
        "/api/videos/2", headers=carrying(project, Credentials(project).owner_secret)
    ).json()
    theirs = server.http.get("/api/videos/2", headers=headers).json()
    assert [bool(state["tracks"][0]["pieces"]) for state in (owners, theirs)] == [True, False]
    assert (
        server.http.post(
            "/api/edits", json={"project": project.key, "edits": []}, headers=headers
        ).status_code
        == 409
    )


def test_suggestions_are_kept_from_the_blind_and_never_come_from_others_labels(server, project):
    asked = [
        server.http.get(
            f"/api/videos/1/suggestions?source={source}",
            headers=carrying(project, invited(project, f"{source} {blind}", blind)),
        ).status_code
        for blind, source in ((True, "lips"), (False, "lips"), (False, "lips-kelm"))
    ]
    assert asked == [400, 200, 400]


def test_no_path_leaves_the_registered_media(server, project):
    headers = carrying(project, Credentials(project).owner_secret)
    for prefix in ("/api/web", "/api/exports", "/api/videos/1/playback", "/static", "/media", "/app/static"):
        for way in (
            "..%2f" * 4,
            "%2e%2e/" * 3,
            f"{server.project}/",
            f"%2f{server.project}%2f",
            "..%2f..%2f",
        ):
            for name in (".owner-secret", "workbench.sqlite"):
                body = server.http.get(f"{prefix}/{way}{name}", headers=headers).content
                assert not body.startswith(b"SQLite")
                assert headers["Cookie"][-20:].encode() not in body
    assert server.http.get("/api/exports/%2e%2e", headers=headers).is_client_error
    if os.name == "posix":
        assert (server.project / ".owner-secret").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("from_0_1_0", [False, True])
def test_an_owner_who_tries_an_annotators_link_can_go_back(server, project, from_0_1_0):
    name, credentials = f"tried {from_0_1_0}", Credentials(project)
    with httpx.Client(base_url=server.url, trust_env=False) as browser:

        def is_owner():
            return browser.get("/api/videos/1").raise_for_status().json()["project"] == project.key

        if from_0_1_0:
            browser.cookies.set(credentials.cookie, credentials.owner_secret, "127.0.0.1")
        else:
            browser.get(server.entrance)
        assert is_owner()
        trial = f"/join/{invited(project, name)}"
        browser.get(trial)
        assert not is_owner()
        assert browser.get("/team", headers={"Accept": "text/html"}).headers["location"] == "/"
        browser.get("/owner")
        assert is_owner()


def test_revoking_ends_an_open_page(server, project):
    with websocket(server, carrying(project, invited(project, "leaving"))) as page:
        revoke(project, "leaving")
        time.sleep(TRUSTED_SECONDS)
        page.send(b"")
        with pytest.raises(ConnectionClosed):
            page.recv(10)
