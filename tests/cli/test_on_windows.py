"""What Windows does differently, arranged here on any system."""

import sys

import pytest

from doorstep.cli import app
from tests.support.marks import sqlite_only


@sqlite_only
def test_redirected_output_is_utf8_whatever_the_code_page(doorstep, tmp_path):
    doorstep.environment["PYTHONIOENCODING"] = "cp1252"
    flats = tmp_path / "Łódź.csv"
    flats.write_text("id,title,price,city\n1,Mieszkanie,2500,Łódź\n", encoding="utf-8")
    done = doorstep("import", flats, "--source", "Łódź", "--country", "PL", "--transaction", "rent")
    assert "Łódź" in done.stdout + done.stderr
    assert "Łódź" in doorstep("status").stdout
    assert "Łódź.txt" in doorstep("parse", tmp_path / "Łódź.txt", status=1).stderr


@pytest.mark.parametrize(("system", "files"), [("win32", ["a.csv", "b.csv"]), ("linux", ["*.csv"])])
def test_wildcards_are_expanded_where_the_shell_leaves_them(tmp_path, monkeypatch, system, files):
    for name in ("b.csv", "a.csv"):
        (tmp_path / name).touch()
    kept, given = ["*.xlsx", "https://portal.example/?q=*&x=%PATH%$$"], []
    with monkeypatch.context() as patched:
        patched.chdir(tmp_path)
        patched.setattr(app, "app", given.extend)
        patched.setattr(app, "use_utf8", lambda: None)
        patched.setattr(sys, "argv", ["doorstep", "import", "*.csv", *kept])
        patched.setattr(sys, "platform", system)
        app.main()
    assert given == ["import", *files, *kept]
