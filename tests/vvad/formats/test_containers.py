"""Workbooks, zips, code pages, and files that are damaged or built to be slow."""

import random
import time
from contextlib import suppress
from datetime import time as time_of_day
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from tests.support.formats import contents, marks
from vvad.errors import BadFileError
from vvad.formats.parsing.text import read_text
from vvad.formats.reading import read_file, read_paths
from vvad.methods.model_file import load_model, save_model
from vvad.methods.registry import create


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_like_a_table(tmp_path):
    rows = [
        ["My labels"],
        [],
        [None, "Start", "End", "Label"],
        [None, 0.96, time_of_day(0, 1, 2, 500_000), 'say "a"\nb'],
    ]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Ask Ann"]], Labels=rows)
    assert marks(path) == {"": [(960, 62_500, 'say "a" b')]}
    (recording,) = read_file(path)[1]
    assert (recording.name, recording.unread) == (None, ["the sheet “Notes”"])


def test_several_sheets_are_each_about_the_video_of_their_name(tmp_path):
    rows = [["start", "end", "label"], [0, 1, "silent"]]
    path = workbook(tmp_path / "a.xlsx", monday=rows, tuesday=rows)
    assert [recording.name for recording in read_file(path)[1]] == ["monday", "tuesday"]


def archive(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return path


def test_a_zip_is_read_as_a_folder_and_its_faults_name_the_file_inside(tmp_path):
    files = {"s1/a.txt": "0\t1\tsilent", "__MACOSX/s1/._a.txt": "\0", "notes.txt": "Hello", "a.mp4": ""}
    found = read_paths([archive(tmp_path / "a.zip", files)])
    assert [recording.path for (recording,) in found.recordings] == [tmp_path / "a.zip/s1/a.txt"]
    assert list(found.unread) == ["notes.txt"]
    with pytest.raises(BadFileError, match=r"b\.zip.s1.b\.csv: line 2"):
        read_paths([archive(tmp_path / "b.zip", {"s1/b.csv": "start,end,label\n0,x,silent"})])


def test_a_zip_or_workbook_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    for limit in ("_MOST_MEGABYTES", "_MOST_WORKBOOK_MEGABYTES"):
        monkeypatch.setattr(f"vvad.formats.parsing.zip_files.{limit}", 1)
    for name in ("a.zip", "a.xlsx"):
        with pytest.raises(BadFileError, match="unpacks to over the limit"):
            read_paths([archive(tmp_path / name, {"a.txt": " " * (2 << 20)})])


def test_damage_anywhere_in_a_zip_workbook_or_model_is_a_plain_error(tmp_path):
    save_model("luminance", create("luminance"), model := tmp_path / "model.npz")
    chance, rows = random.Random(0), [["start", "end", "label"], [0, 1, "silent"]]
    for path, read in (
        (model, load_model),
        (workbook(tmp_path / "a.xlsx", Labels=rows), read_file),
        (archive(tmp_path / "a.zip", {"a.txt": "0\t1\tsilent\n" * 9}), lambda path: read_paths([path])),
    ):
        whole, refused = path.read_bytes(), 0
        for place in chance.sample(range(len(whole)), 60):
            path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
            try:
                read(path)
            except BadFileError:
                refused += 1
        assert refused > 10


def test_deep_xml_is_refused(tmp_path):
    (tmp_path / "a.eaf").write_text(
        f"<ANNOTATION_DOCUMENT><HEADER/>{'<a>' * 5000}{'</a>' * 5000}</ANNOTATION_DOCUMENT>"
    )
    with pytest.raises(BadFileError, match="the limit is 100 levels"):
        read_file(tmp_path / "a.eaf")


CUE = "1\n00:00:01,000 --> 00:00:02,000\n"


@pytest.mark.parametrize(
    ("opening", "filler"),
    [
        ("a,", "["),
        ("a,b", " "),
        ("0\t1\tx\n1", " "),
        (CUE, "1"),
        (f"{CUE}<v", " "),
        (CUE, "<v."),
        (CUE, "a "),
    ],
)
def test_a_long_run_of_one_character_is_quick(tmp_path, opening, filler):
    (tmp_path / "a.txt").write_text(f"{opening}{filler * 400_000}x\n")
    started = time.process_time()
    with suppress(BadFileError):
        contents(tmp_path / "a.txt")
    assert time.process_time() - started < 3


WESTERN = ["Léa", "Zoë", "Hélène", "Thaís", "Åsa", "Núñez", "Weiß", "réunion.mpg", "été.mp4", "möte.mp4"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *(("cp1252", name) for name in WESTERN),
        ("cp1251", "Дмитрий Юля Ведущий"),
        ("cp1253", "Νίκος Ελένη Σοφία"),
        ("cp932", "さくら 山田太郎 司会"),
        ("cp949", "김민수 이영희 사회자"),
        ("gbk", "王伟 李娜 主持人"),
        ("utf-8", "Łukasz"),
        ("utf-16", "田中"),
    ],
)
def test_one_western_name_or_a_few_others_tell_the_code_page(tmp_path, encoding, names):
    rows = (f"talk.mp4;{name};0,96;2,12;speaking\r\n" for name in names.split())
    text = "video;speaker;start;end;label\r\n" + "".join(rows)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv", 1000) == text
