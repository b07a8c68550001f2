"""Files past their limits. Those of the network, the API and mail are tested with their readers."""

import io
import os
import struct
import threading
from zipfile import ZipFile

import pytest
from xlsxwriter import Workbook

from doorstep import files
from doorstep.extract.tables import table_page
from doorstep.model import DoorstepError
from doorstep.profiles import load_profiles
from doorstep.records.collect.portal import read_profile
from doorstep.settings import load_settings
from tests.support.marks import sqlite_only


@pytest.mark.parametrize(
    "words", [["parse"], ["import"], ["places", "import"], ["records", "roll", "--county", "Elm"]]
)
@sqlite_only
def test_a_huge_file_is_refused_unread(victim, tmp_path, words):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.write(b"title,price\nFlat,1500\n")
        file.truncate(100 * files.LARGEST_FILE)  # sparse: it takes no room
    said = victim(*words, path, status=1)
    assert "huge.csv is over" in said or "huge.csv is larger" in said


def test_a_pipe_is_read_only_as_far_as_the_limit(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[bytes(2000)]).start()
    with pytest.raises(DoorstepError, match="over the limit of 1,000 bytes"):
        files.read_file(pipe, 1000)


@pytest.mark.parametrize(
    "read", [load_settings, load_profiles, lambda folder: read_profile(folder / "doorstep.toml")]
)
@pytest.mark.parametrize(
    ("text", "complaint"),
    [("#" * (files.LARGEST_TOML + 1), "over the limit"), ("a = " + "[" * 50_000, "not valid TOML")],
    ids=["long", "deep"],
)
def test_settings_and_profiles(tmp_path, read, text, complaint):
    (tmp_path / "doorstep.toml").write_text(text)
    with pytest.raises(DoorstepError, match=complaint):
        read(tmp_path)


def workbook(*more):
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for cell in [(0, 0, "title"), (0, 1, "price"), (1, 0, "Flat"), (1, 1, 1500), *more]:
            sheet.write(*cell)
    return content.getvalue()


def unpacking_to(size):
    content = bytearray(workbook())
    first_entry = ZipFile(io.BytesIO(content)).start_dir
    struct.pack_into("<I", content, first_entry + 24, size)
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (lambda: b"title,price" + b",more" * 20_000 + b"\nFlat,1500\n", "16,384 columns"),
        (lambda: b"title,price\nFlat," + b"1" * 10_000_001, "10,000,000 characters"),
        (lambda: unpacking_to(2 * files.LARGEST_FILE), "unpacked, is over the limit"),
        (lambda: workbook((1_048_575, 16_383, "stray")), "far outside its table"),
        (lambda: b'[{"price":' + b"[" * 100_000, "nested too deeply"),
    ],
)
def test_tables(content, complaint):
    with pytest.raises(DoorstepError, match=complaint):
        table_page(content(), "flats")
