import os

import pytest

from vvad.errors import BadFileError
from vvad.video.fingerprint import CHANGED, KnownFile


def test_what_was_read_while_another_file_lay_in_its_place_is_not_kept(tmp_path):
    (path := tmp_path / "a").write_text("first")
    os.utime(path, (1, 1))
    file, intruders = KnownFile.read(path), ["other"]

    def read():
        if not intruders:
            return path.read_text()
        path.write_text(intruders.pop())
        seen = path.read_text()
        path.write_text("first")
        return seen

    assert file.undisturbed(read) == "first"
    with pytest.raises(BadFileError, match=CHANGED):
        file.undisturbed(lambda: path.write_text("another one"))
