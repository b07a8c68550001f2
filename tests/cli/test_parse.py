import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import doorstep
from doorstep.model.plain import plain_page

CASES = Path(__file__).parents[1] / "extract" / "page" / "template" / "cases"
SEARCH = CASES / "pararius-search" / "page.html"
SEARCH_URL = "https://www.pararius.nl/huurwoningen/leiden"


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DOORSTEP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def run(*words, python_options=(), **environment):
    command = [sys.executable, *python_options, "-m", "doorstep.cli", "parse", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment)


def test_prints_what_the_library_reads_and_touches_nothing_heavy(empty_folder):
    done = run(SEARCH, "--url", SEARCH_URL, python_options=["-X", "importtime"])

    printed = json.loads(done.stdout)
    assert printed == plain_page(doorstep.parse(SEARCH.read_bytes(), SEARCH_URL))
    assert printed["listings"][0]["places"][-1] == "Leiden"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "selectolax" in imported
    # Typer itself loads pydantic to convert arguments; the next test shows that reading does not.
    assert not imported & {"sqlalchemy", "aiohttp", "pydantic_settings", "numpy"}
    assert not empty_folder.exists()


def test_reading_a_page_needs_no_pydantic(empty_folder):
    code = "import doorstep, sys; doorstep.parse(sys.stdin.buffer.read(), sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, SEARCH_URL]

    imported = subprocess.check_output(command, input=SEARCH.read_bytes()).decode().split()

    assert "selectolax" in imported
    assert "pydantic" not in imported


def test_explains_a_page_by_its_canonical_url_on_an_ascii_console(empty_folder, tmp_path):
    saved = tmp_path / "saved.html"
    page = (CASES / "drifted-price" / "page.html").read_text("utf-8").replace("Breestraat", "Indiëstraat")
    saved.write_text(page.replace("</head>", f'<link rel="canonical" href="{SEARCH_URL}"></head>'), "utf-8")

    printed = json.loads(run(saved, "--explain", PYTHONIOENCODING="ascii").stdout)

    first = printed["listings"][0]
    assert (first["source"], first["address"], printed["drifted"]) == (
        "pararius",
        "Indiëstraat 12",
        ["price"],
    )
    assert first["origins"]["area_m2"] == "profile: css .illustrated-features__item--surface-area"
    assert not first["origins"]["price"].startswith("profile")


def test_a_broken_profile_is_one_line_and_generic_does_without_it(empty_folder):
    (empty_folder / "profiles").mkdir(parents=True)
    (empty_folder / "profiles" / "mine.toml").write_text("host = 'homes.example'")

    refused = run(SEARCH, "--url", SEARCH_URL)
    generic = run(SEARCH, "--url", SEARCH_URL, "--generic")

    assert (refused.returncode, refused.stdout) == (2, "")
    assert refused.stderr.endswith("mine.toml: host: unknown key. Did you mean hosts?\n")
    assert json.loads(generic.stdout)["listings"][0]["source"] == "pararius.nl"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([SEARCH], 2, "Give its address with --url"),
        ([SEARCH, "--url", "pararius.nl"], 2, "address must start with http"),
        ([SEARCH, "--country", "XQ"], 2, "'XQ' is not a country"),
        ([SEARCH, "--currency", "euros"], 2, "'EUROS' is not a currency"),
        (["absent.html"], 1, "No such file or directory: absent.html"),
    ],
)
def test_bad_input_gets_one_clear_line(empty_folder, words, status, message):
    done = run(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert message in done.stderr


def test_a_table_is_read_with_its_hints_and_put_in_its_places(empty_folder, tmp_path):
    table = tmp_path / "homes.csv"
    table.write_text('7,"45,000,000","Ikate, Lekki, Lagos"\n')

    done = run(table, "--columns", "id,price,address", "--country", "ng", "--transaction", "sale")

    [row] = json.loads(done.stdout)["listings"]
    assert (row["row"], row["price"], row["currency"], row["transaction"]) == (1, 45_000_000, "NGN", "sale")
    assert row["places"][-2:] == ["Lekki", "Lagos"]


def test_json_with_a_url_is_the_portals_reply(empty_folder):
    done = run(CASES / "remax-search" / "page.json", "--url", "https://remax.fi/myytavat-asunnot/")

    printed = json.loads(done.stdout)
    assert (printed["kind"], printed["next_url"]) == ("search", "https://remax.fi/myytavat-asunnot/?page=1")
