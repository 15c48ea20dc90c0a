"""Which face detector the commands use."""

import hashlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support.clips import face_clip
from tests.support.running import complaints, query, start_command, vvad


def test_a_wrong_face_model_is_an_error_not_a_silent_fallback(tmp_path, demo_videos):
    (tmp_path / "model.onnx").write_text("no")
    result = vvad(
        "detect", demo_videos, "--out", "s.csv", cwd=tmp_path, env={"VVAD_FACE_MODEL": "model.onnx"}
    )
    assert result.returncode == 1
    assert complaints(result) == [f"vvad: {tmp_path / 'model.onnx'}: not a YuNet face model"]


@pytest.mark.parametrize(
    ("tampered", "named", "detector"),
    [(False, "", "yunet"), (True, "", "cascades"), (False, "Cascades", "cascades")],
)
def test_yunet_comes_from_the_hub_if_its_hash_is_right_and_no_other_is_named(
    shared, tmp_path, monkeypatch, tampered, named, detector
):
    model = (shared / "models/face_detection_yunet_2023mar.onnx").read_bytes() + b"\0" * tampered

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path.startswith("/opencv/face_detection_yunet/resolve/") else 404)
            self.send_header("ETag", hashlib.sha256(model).hexdigest())
            self.send_header("X-Repo-Commit", self.path.split("/")[-2])
            self.send_header("Content-Length", str(len(model)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(model)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        env = {
            "VVAD_FACE_MODEL": named,
            "HF_HUB_OFFLINE": "0",
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        for name, value in env.items():  # The hub's client reads them as it is imported.
            monkeypatch.setenv(name, value)
        clip = face_clip(tmp_path / "clip.mp4")
        assert start_command("add", clip, cwd=tmp_path, output=tmp_path / "output").wait(120) == 0
        hub.shutdown()
    assert query(tmp_path / "vvad-project", "SELECT detector FROM tracks") == [(detector,)]
