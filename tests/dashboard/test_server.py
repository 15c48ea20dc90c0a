import os
import shlex
import shutil
import socket
import sys

import httpx
import psutil
import pytest
from filelock import FileLock

from dashboard.server.api.routes import routes
from dashboard.server.credentials import invitation
from dashboard.workflows.project import Project
from tests.support.clips import face_clip
from tests.support.running import VVAD, Server, complaints, eventually, query, video_id, vvad
from vvad.video.fingerprint import fingerprint


@pytest.fixture(scope="module")
def server(demo_template, tmp_path_factory):
    """Its browser only notes the address that it is given, in the file `opened` beside the project."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "browser.py").write_text("import pathlib, sys; pathlib.Path('opened').write_text(sys.argv[1])")
    browser = {"BROWSER": shlex.join([sys.executable, str(folder / "browser.py"), "%s"])}
    with Server(
        shutil.copytree(demo_template, folder / "project"), env=browser, opens_browser=True
    ) as running:
        yield running


def test_the_browser_gets_the_owners_link_by_a_private_file_and_not_on_its_command_line(server):
    opened, page = server.project.parent / "opened", server.project / "open-dashboard.html"
    assert eventually(lambda: opened.exists() and opened.read_text()) == page.as_uri()
    assert f"url={server.entrance}" in page.read_text()
    assert os.name != "posix" or page.stat().st_mode & 0o077 == 0


def test_on_the_loopback_address_too_a_stranger_is_nobody_and_an_annotator_is_not_the_owner(server):
    with httpx.Client(base_url=server.url, trust_env=False) as visitor:
        assert [visitor.get(path).status_code for path in ("/", "/api/videos/1/playback")] == [401, 401]
        assert "in the terminal" in visitor.get("/label?video=3").text
        visitor.get(invitation(Project(server.project), "guest", blind=True))
        statuses = [visitor.get(path).status_code for path in ("/api/videos/1", "/export", "/owner")]
        assert statuses == [200, 403, 403]


FOREIGN = [
    {"Host": "rebound.example"},
    {"Host": "127.0.0.1.rebound.example"},
    {"Origin": "http://other.example"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "video"},
]


@pytest.mark.parametrize("headers", FOREIGN)
def test_every_route_refuses_foreigners(server, headers):
    ours = [
        route.path_format.format(video=1, job=1, path="api.js", key="k")
        for route in routes(Project(server.project), None)
    ]
    for path in [*ours, "/", "/label", "/_stcore/health", "/_stcore/host-config", "/favicon.png"]:
        for method in ("GET", "POST", "PUT"):
            assert server.http.request(method, path, headers=headers).status_code == 403, (method, path)


@pytest.mark.parametrize(("headers", "status"), [({}, "101"), *((headers, "403") for headers in FOREIGN)])
def test_the_websocket_takes_only_its_own_pages(server, headers, status):
    own = {
        "Host": f"127.0.0.1:{server.port}",
        "Origin": server.url,
        "Cookie": "; ".join(map("=".join, server.cookies.items())),
        "Upgrade": "websocket",
        "Connection": "Upgrade",
    }
    own |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg=="}
    lines = [
        "GET /_stcore/stream HTTP/1.1",
        *(f"{name}: {value}" for name, value in (own | headers).items()),
        "",
        "",
    ]
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall("\r\n".join(lines).encode())
        assert connection.recv(100).decode().split()[1] == status


def test_it_listens_on_the_loopback_address_only(server):
    listening = [
        c.laddr
        for c in psutil.Process(server.process.pid).net_connections()
        if c.status == psutil.CONN_LISTEN
    ]
    assert listening == [("127.0.0.1", server.port)]


def test_media_come_in_ranges_and_only_by_id(server):
    address = f"/api/videos/{video_id(server.project, 'conversation.mp4')}/playback"
    part = server.http.get(address, headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    assert server.http.get("/api/videos/999/playback").status_code == 404
    assert server.http.get(f"/api/videos/{10**30}/playback").status_code == 404
    assert server.http.get(f"{address}?frames=../../../workbench.sqlite").status_code == 400
    assert server.http.get("/api/web/%2e%2e/routes.py").status_code in (400, 404)


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 400), (b"[" * 100_000, 400), (b"[]", 400), (b'{"project": "other", "edits": []}', 409)],
)
def test_a_bad_request_gets_a_reason(server, body, status):
    answer = server.http.post("/api/edits", content=body)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])


def test_uploads_stay_in_their_folder_and_overwrite_nothing(server):
    def upload(name, content):
        return server.http.put("/api/uploads", params={"name": name}, content=content).json()

    assert [upload("../../a.mp4", content) for content in (b"1", b"1", b"2")] == [
        {"name": "__.._a.mp4"}, {"name": "__.._a.mp4"}, {"name": "__.._a (2).mp4"},
    ]  # fmt: skip
    assert "not a video" in upload("script.py", b"")["error"]
    assert sorted(path.read_bytes() for path in (server.project / "media/uploads").iterdir()) == [b"1", b"2"]


def test_a_second_server_is_told_why_it_cannot_start(server, tmp_path):
    assert "already open" in complaints(vvad("serve", "--project", server.project, "--no-browser"))[0]
    assert "in use" in complaints(vvad("serve", "--port", server.port, "--no-browser", cwd=tmp_path))[0]


def test_a_backup_is_taken_while_it_runs(server):
    assert eventually(lambda: list((server.project / "backups").glob("workbench-*.sqlite")))


def test_a_job_resumes_after_the_server_is_killed_and_no_worker_outlives_it(tmp_path):
    project, clips = tmp_path / "project", [face_clip(tmp_path / f"videos/{n}.mp4", n) for n in (1, 2)]
    # The second video waits while its folder is held, as if a command were preparing it.
    (held := project / f"cache/videos/2-{fingerprint(clips[1])}").mkdir(parents=True)
    with (
        FileLock(held / "lock") as lock,
        Server(project, "serve", tmp_path / "videos", program=VVAD) as server,
    ):
        eventually(lambda: query(project, "SELECT 1 FROM videos WHERE state = 'ready'"))
        children = psutil.Process(server.process.pid).children()
        server.kill()
        assert children
        assert query(project, "SELECT state FROM videos ORDER BY id") == [("ready",), ("preparing",)]
        eventually(
            lambda: all(
                not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children
            )
        )
        lock.release()
        link, server.program = server.entrance, None
        server.start()
        assert server.entrance == link
        server.idle()
    assert query(project, "SELECT DISTINCT state, frame_count FROM videos") == [("ready", 10)]
    assert query(project, "SELECT count(*) FROM tracks") == [(2,)]
