import mimetypes
import re
import tomllib
from pathlib import Path

from tests.support.api import ORIGIN
from tests.support.marks import sqlite_only

ROOT = Path(__file__).resolve().parents[3]
FRONTEND = ROOT / "frontend"


def test_a_change_to_any_of_its_sources_rebuilds_the_bundle():
    keys = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["cache-keys"]
    sources = [
        path for kind in ("*.*", "extension/*", "scripts/*", "styles/*") for path in FRONTEND.glob(kind)
    ]
    expected = {"pyproject.toml", "hatch_build.py", *(path.relative_to(ROOT).as_posix() for path in sources)}
    assert {key["file"] for key in keys} == expected | {"src/doorstep/places/towns/build.py"}


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (FRONTEND / "package-lock.json").read_text()


def test_every_icon_that_a_template_names_is_bundled():
    named = re.compile(r'\b(?:icon|empty)\("([\w-]+)"')
    templates = (ROOT / "src/doorstep/web/templates").rglob("*.html")
    used = {name for path in templates for name in named.findall(path.read_text(encoding="utf-8"))}
    assert used and used <= set((FRONTEND / "icons.txt").read_text().split())


@sqlite_only
async def test_files_have_their_own_type_whatever_the_windows_registry_says(make_site, monkeypatch):
    types = {"app.js": "text/javascript", "app.css": "text/css", "favicon.svg": "image/svg+xml"}
    mimetypes.init()
    for name in types:
        monkeypatch.setitem(mimetypes.types_map, Path(name).suffix, "text/plain")
    assert mimetypes.guess_type("app.js")[0] == "text/plain"
    browser = (await make_site()).client(base=ORIGIN)
    for name, kind in types.items():
        assert (await browser.get(f"/static/{name}")).headers["Content-Type"].partition(";")[0] == kind
