"""The saved pages of real portals that the benchmarks read."""

import json
from pathlib import Path
from typing import NamedTuple


class SavedPage(NamedTuple):
    content: bytes
    url: str
    kind: str


def saved_pages(data: Path) -> list[SavedPage]:
    folder = data / "pages"
    labels = map(json.loads, (folder / "pages.jsonl").read_text("utf-8").splitlines())
    return [SavedPage((folder / label["file"]).read_bytes(), label["url"], label["kind"]) for label in labels]


def forget_texts() -> None:
    """A crawl meets each page once, so a page that is read again must not find its texts remembered.

    A portal's menus and labels are forgotten too, which makes this a little harder than a real crawl.
    """
    from doorstep.extract.page.dom.links import link_target, tokens_of
    from doorstep.extract.page.fields.addresses import words_in_path
    from doorstep.extract.page.template.profile_listing import _recently_read
    from doorstep.normalise import external_id_of, match_label
    from doorstep.places.locality import read_locality
    from doorstep.places.words import words

    caches = (link_target, tokens_of, external_id_of, match_label, _recently_read, read_locality, words)
    for remembered in (*caches, words_in_path):
        remembered.cache_clear()
