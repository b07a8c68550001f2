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
    from doorstep.normalise.features.reader import _may_tell
    from doorstep.normalise.features.statements import statements
    from doorstep.normalise.url_parts import url_parts
    from doorstep.normalise.words import language_among
    from doorstep.places.address.doors import _read_street
    from doorstep.places.address.postcodes import read_ending
    from doorstep.places.locality import read_locality
    from doorstep.places.towns.evidence import weigh
    from doorstep.places.towns.pieces import read_pieces
    from doorstep.places.towns.world import town_at
    from doorstep.places.words import words

    of_links = (link_target, tokens_of, external_id_of, words_in_path, url_parts)
    of_words = (match_label, _recently_read, statements, _may_tell, language_among)
    of_places = (read_locality, words, _read_street, read_ending, weigh, read_pieces, town_at)
    for remembered in (*of_links, *of_words, *of_places):
        remembered.cache_clear()
