from threading import Timer

import pytest

from vvad.atomic import replacing


def test_a_file_is_replaced_though_somebody_is_reading_it(tmp_path):
    (path := tmp_path / "figures.json").write_text("old")
    with path.open() as reader:
        Timer(0.1, reader.close).start()
        with replacing(path) as draft:
            draft.write_text("new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("figures.json", "new")]


def test_a_fault_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "figures.json").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as draft:
        draft.write_text("half")
        draft.write_text(str(1 / 0))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("figures.json", "old")]
