from fractions import Fraction

import numpy as np
import pytest

from vvad.errors import BadFileError
from vvad.formats.grid import read_alignment
from vvad.timeline import FrameClock, truth_of

CLOCK = FrameClock(np.arange(76), Fraction(1, 25))
CLEAN = (
    "0 15500 sil\n15500 22250 café\n22250 28000 white\n28000 29500 sp\n29500 50501 soon\n50501 74500 sil\n"
)
# Frame n's middle is at 1000 n + 500, and belongs to the word that starts there.
EXPECTED = [
    (0, 15, "silent"),
    (15, 28, "speaking"),
    (28, 29, "silent"),
    (29, 51, "speaking"),
    (51, 75, "silent"),
]


def read(tmp_path, content):
    (tmp_path / "a.align").write_bytes(content)
    return [(s.start, s.stop, s.label) for s in read_alignment(tmp_path / "a.align", CLOCK)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("sil", "<sil>").replace("15500", "1.55E+04").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace(" ", "\t").encode("utf-16"),
        CLEAN.replace(" ", ";").upper().encode(),
        CLEAN.replace(" ", ", ").replace("\n", "\n,,\n\n").encode(),
        f"Speaker one\nstart end word\n{CLEAN}".rstrip().encode(),
    ],
)
def test_every_way_of_saving_gives_the_same_frames(tmp_path, content):
    assert read(tmp_path, content) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no “start end word” lines"),
        ("0 0.62 sil\n0.62 2 word\n", "line 1 .* whole units"),
        ("n/a 1000 sil\n1000 2000 word\n", "above line 2 .* no start time"),
        ("0 1000 sil\n1000 word\n", "line 2"),
        ("0 5000 sil\n4000 6000 word\n", "line 2 goes back"),
        ("0 1 sil\n1 3 word\n", "cover no frame"),
        ("0 900000 sil\n", "runs to 36.00 s, but its video ends at 3.00 s"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, content, cause):
    with pytest.raises(BadFileError, match=f"a.align: .*{cause}"):
        read(tmp_path, content.encode())


def test_each_of_the_corpus_alignments_gives_the_word_at_the_middle_of_each_frame(shared):
    paths = list(shared.glob("data/grid/*/align/*.align"))
    assert len(paths) == 70
    for path in paths:
        words = [line.split() for line in path.read_text().splitlines()]
        said = [[word for start, _, word in words if int(start) <= 1000 * n + 500][-1] for n in range(75)]
        truth = truth_of(read_alignment(path, FrameClock(np.arange(76), Fraction(1, 25))), 0, 75)
        assert truth.tolist() == [word not in ("sil", "sp") for word in said], path
