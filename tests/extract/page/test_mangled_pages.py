"""However a page is damaged, reading it ends, with a page whose values are of the right types."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.extract.page.data.literal import loose_json
from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.generic import read_generic
from doorstep.model.plain import plain_page

PAGES = [
    (
        next(case.glob("page.*")).read_bytes(),
        json.loads((case / "expected.json").read_bytes())["request"]["url"],
    )
    for case in sorted(Path(__file__).with_name("pages").iterdir())
]
SPLINTERS = [
    "<",
    ">",
    "</div>",
    "<table>",
    '"',
    "{",
    "]",
    "\\",
    "\\ud800",
    "\0",
    "€",
    "²",
    "9" * 30,
    ":",
    "//[",
]
KEYS = """@type @id @graph id url name price value amount currency offers address location lat lng coordinates
    images bedrooms area unit floorSize attributes key label agent datePosted floor __ref
    description""".split()  # noqa: SIM905

edits = st.tuples(
    st.floats(0, 1), st.integers(0, 60), st.sampled_from(SPLINTERS).map(str.encode) | st.binary(max_size=6)
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars | st.sampled_from(["7100001", "/homes/7100001", "€ 950", "House", "price", "1,2", "http://["]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=6),
    max_leaves=25,
)


def assert_readable(content, url):
    page = plain_page(read_generic(open_document(content, url)))
    json.dumps(page, allow_nan=False, ensure_ascii=False).encode()
    assert bool(page["listings"]) == (page["kind"] in ("search", "listing"))
    for listing in page["listings"]:
        assert listing["external_id"]
        assert listing["price"] is None or listing["price"] > 0
        assert all(isinstance(listing[key], str | None) for key in ("title", "address", "city", "agent"))


@settings(max_examples=400)
@given(st.sampled_from(PAGES), st.lists(edits, min_size=1, max_size=8))
def test_cut_and_spliced_pages(page, changes):
    content, url = page
    for place, length, splinter in changes:
        start = int(place * len(content))
        content = content[:start] + splinter + content[start + length :]
    assert_readable(content, url)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=8), st.sampled_from(["ld+json", "json"]))
def test_records_of_any_shape(record, kind):
    data = json.dumps([record | {"id": 7100001}, record]).replace("<", "\\u003c")
    markup = f'<h1>Flat</h1><p>£950 pcm</p><p>2 beds</p><script type="application/{kind}">{data}</script>'
    assert_readable(markup.encode(), "https://example.com/homes/7100001")
    assert_readable(data.encode(), "https://example.com/search")


@given(st.lists(values.filter(lambda value: value == value), max_size=3))
def test_a_stray_comma_changes_nothing(items):
    proper = json.dumps([json.loads(json.dumps(items), parse_constant=str, parse_float=str, parse_int=str)])
    assert loose_json(proper[:-1] + ",]") == json.loads(proper)
