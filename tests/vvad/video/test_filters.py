from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from tests.support.clips import numbered, steady, write_clip
from tests.vvad.video.test_decoding import read
from vvad.tracked import TrackedVideo
from vvad.tracks import rasterise
from vvad.video.pictures import Display, full_gray


def pictures(video):
    display = Display(video.source, 10**6)
    return [display(frame).gray.copy() for _, frame in video.frames(0, len(video.clock))]


def disc(size, aspect=1):
    """A disc half as wide as the shorter side, stored in pixels of this aspect."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    cv2.circle(image, (size[0] // 2, size[1] // 2), min(size) // 4, (255, 255, 255), -1)
    return cv2.resize(image, (round(size[0] / aspect), size[1]))


def extent(gray):
    return cv2.boundingRect(np.uint8(gray > 128))


@pytest.mark.parametrize(
    ("size", "aspect", "diameter"),
    [
        ((144, 256), 1, 40.5),  # A phone that is turned.
        ((256, 64), 1, 32),
        ((512, 288), 1, 72),
        ((256, 144), 2, 72),  # Fewer columns of wider pixels are the same shape.
        ((192, 144), Fraction(3, 4), 72),  # As many columns of narrower ones are not.
    ],
)
def test_a_disc_stays_round_when_the_picture_changes_shape(tmp_path, size, aspect, diameter):
    parts = [
        write_clip(tmp_path / "a.ts", [disc((256, 144))] * 20, steady(20, 25, 1), aspect=Fraction(1)),
        write_clip(
            tmp_path / "b.ts", [disc(size, aspect)] * 20, steady(20, 25, 1.8), aspect=Fraction(aspect)
        ),
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    video = read(tmp_path / "joined.ts")
    wanted = [(128 - d / 2, 72 - d / 2, d, d) for d in [72] * 20 + [diameter] * 20]
    np.testing.assert_allclose([extent(gray) for gray in pictures(video)], wanted, atol=2)
    np.testing.assert_allclose(video.clock.edges, np.arange(41) / 25)
    if size == (144, 256):
        as_boxed_by_the_release = replace(video, source=replace(video.source, stretches=True))
        assert extent(pictures(as_boxed_by_the_release)[-1])[2] == pytest.approx(128, abs=3)


def test_a_box_takes_the_faces_new_size_in_the_frame_where_the_shape_changes(tmp_path):
    wide = numbered(0, (320, 240), face=True)
    tall = cv2.copyMakeBorder(wide, 60, 60, 0, 0, cv2.BORDER_REPLICATE)
    parts = [
        write_clip(tmp_path / f"{n}.ts", [image] * 15, steady(15, 25, 1 + n * 0.6))
        for n, image in enumerate([wide, tall])
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    (spans,) = TrackedVideo.track(tmp_path / "joined.ts", None).tracks.values()
    widths = rasterise(spans, 0, 30)[:, 2]
    np.testing.assert_allclose(widths / widths[0], [1] * 15 + [240 / 360] * 15, atol=0.07)


def bar_at(field):
    image = np.full((96, 256, 3), 30, np.uint8)
    image[:, 6 * field : 6 * field + 24] = 220
    return image


@pytest.mark.parametrize(("order", "first_row"), [("tff", 0), ("bff", 1)])
def test_a_moving_bar_has_no_comb_and_keeps_its_frame(tmp_path, order, first_row):
    woven = [bar_at(2 * n + 1) for n in range(18)]
    for n, image in enumerate(woven):
        image[first_row::2] = bar_at(2 * n)[first_row::2]
    path = tmp_path / "a.mp4"
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", 25, {"x264-params": "keyint=6", "crf": "8", "flags": "+ildct"})
        stream.cctx.width, stream.cctx.height = 256, 96
        marker = av.filter.Graph()
        source = marker.add_buffer(width=256, height=96, format="bgr24", time_base=Fraction(1, 25))
        marker.link_nodes(
            source, marker.add("setparams", f"field_mode={order}"), marker.add("buffersink")
        ).configure()
        for n, image in enumerate(woven):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts = n
            marker.vpush(frame)
            output.mux(stream.encode(marker.vpull()))
        output.mux(stream.encode())
    video = read(path)
    assert len(video.chunk_starts) > 1
    np.testing.assert_allclose(video.clock.edges, np.arange(19) / 25)
    assert [extent(gray[4:-4]) for gray in pictures(video)] == [(12 * n, 0, 24, 88) for n in range(18)]


def test_hdr_greys_come_out_as_a_screen_of_203_nits_shows_them(tmp_path):
    """By SMPTE ST 2084 in, and BT.1886 out."""
    nits = np.array([25, 100, 203])
    power = (nits / 10_000) ** (2610 / 16384)
    signal = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    image = np.broadcast_to(np.uint8(np.repeat(signal, 32) * 255 + 0.5)[:, None], (64, 96, 3))
    colours = "colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc"
    video = read(
        write_clip(
            tmp_path / "a.mp4", [image] * 2, steady(2), pixels="yuv420p10le", options={"x264-params": colours}
        )
    )
    wanted = (nits / 203) ** (1 / 2.4)
    np.testing.assert_allclose(pictures(video)[1][32, 16::32], 16 + 219 * wanted, atol=6)
    described = next(full_gray(video.source, (frame for _, frame in video.frames(0, 1))))
    np.testing.assert_allclose(described[32, 16::32], 255 * wanted, atol=7)


@pytest.mark.parametrize(
    "name", ["constant.mp4", "mpeg1.mpg", "wide-pixels.mp4", "turned-90.mp4", "h264.avi"]
)
def test_ordinary_frames_are_the_decoders_own(awkward_videos, name):
    with av.open(awkward_videos / name) as container:
        plain = [frame.to_ndarray() for frame in container.decode(video=0)]
    assert np.array_equal([f.to_ndarray() for _, f in read(awkward_videos / name).frames(0, 60)], plain)
