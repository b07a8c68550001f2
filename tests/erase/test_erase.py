"""After an erasure, a name is in no table, no stored document and no file, whatever is collected next."""

import io
import json
import zipfile
import zlib
from contextlib import suppress
from email.message import EmailMessage

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from doorstep.collect.erased import holds_name
from doorstep.collect.files.importer import import_file
from doorstep.collect.files.options import File, ImportOptions, Placing
from doorstep.collect.files.saved_pages import import_saved
from doorstep.erase.apply import erase
from doorstep.erase.find import find_listing, find_person
from doorstep.market import update_market
from doorstep.match.assign import assign_properties
from doorstep.model import Hints, UsageError
from doorstep.model.names import blotted, hash_name, is_named
from doorstep.ops.backup import back_up
from doorstep.records.collect.files import Origin, land_file
from doorstep.records.collect.undo import undo_load
from doorstep.records.lists.batches import make_batch
from doorstep.records.lists.do_not_mail import add_entries
from doorstep.store import work
from doorstep.store.copy import read_rows, tables_in_order
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.records import parcels
from doorstep.store.schema.search import marks
from doorstep.store.users import operator_id
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.portal import QUICK, crawl, detail_page, path_of, publish
from tests.support.records import ROLL, load, make_list, pdf, settle, stored, table

ADVERTS = """id,title,price,address,agent,description,phone
a1,Canal loft,1500,Damrak 1,Zoë Quillfeather,Sunny loft,0612345678
a2,Garden flat,1700,Rokin 20,Other Lettings,Viewings with Zoe Quillfeather on Friday,0201112222
a3,Attic,not a price at all 12 13,Spui 3,Zoë Quillfeather,Small,0612345678
a4,Cellar,900,Singel 44,Other Lettings,Dry,0201112222
"""


def unpacked(value):
    if isinstance(value, bytes):
        with suppress(zstandard.ZstdError):
            return zstandard.decompress(value)
        with suppress(zlib.error):
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(value) + value
    return value


def holders(installation, word):
    """Every table, document and database file that has the word."""
    with installation.db.read() as db:
        texts = {
            one.name: repr([list(map(unpacked, row.values())) for row in read_rows(db, one)])
            for one in tables_in_order()
        }
    texts["listings"] += repr(rows(installation, listings))
    for digest in installation.raw.hashes():
        with suppress(DocumentLost):
            texts[f"raw {digest[:6]}"] = repr(installation.raw.get(digest))
    texts |= {path.name: repr(path.read_bytes()) for path in installation.folder.glob("doorstep.db*")}
    return sorted(name for name, text in texts.items() if word.lower() in text.lower())


def import_adverts(installation, text=ADVERTS, name="adverts.csv"):
    file = File(name, text.encode(), ImportOptions(hints=Hints(country="NL", transaction="rent")))
    loaded = import_file(installation, file, Placing())
    with installation.db.write() as db:
        assign_properties(db, installation, work.take_over(db, "match", range(100)))
    return loaded


def ids(installation):
    return sorted(row.external_id for row in rows(installation, listings))


def test_an_advertiser_is_gone_and_stays_out_of_later_imports(installation, clock, tmp_path):
    import_adverts(installation, ADVERTS.replace("Friday", "Monday"))
    clock.advance(days=1)
    import_adverts(installation)
    update_market(installation)
    found = find_person(installation, "quillfeather zoe")
    assert {"listings", "rejects", "descriptions", "journal_entries"} <= set(
        holders(installation, "Quillfeather")
    )
    assert ([row["external_id"] for row in found.listings], len(found.mentions)) == (["a1"], 1)

    erase(installation, found)
    for word in ("Quillfeather", "0612345678", "Canal loft"):
        assert holders(installation, word) == []
    assert rows(installation, listings)[0].description == "Viewings with *** ************ on Friday"
    assert (ids(installation), len(rows(installation, properties))) == (["a2", "a4"], 2)
    update_market(installation)

    import_adverts(installation)
    later = import_adverts(installation, ADVERTS + "a5,New,1000,Dam 5,ZOE QUILLFEATHER,Fresh,0612345678\n")
    assert (later.counts["erased"], ids(installation)) == (3, ["a2", "a4"])
    assert holders(installation, "Quillfeather") == []
    assert back_up(installation, tmp_path).lost == 0


def test_an_owner_is_gone_and_their_parcel_and_neighbours_stay(installation, clock):
    roll = "".join(
        f"{line},{extra}\n"
        for line, extra in zip(ROLL.splitlines(), ["REMARK", "", "", "heir of Brindo", "", ""], strict=True)
    )
    filing = table("case_number,address,defendant", ["24-1", "14 Alder St", "Bram Brindo"])

    def load_both():
        load(installation, roll, "roll")
        load(installation, filing)

    load_both()
    saved = make_list(installation, "foreclosure")
    with installation.db.write() as db:
        make_batch(db, saved, clock(), owners=True, by_owner=False)
        add_entries(db, saved["owner_id"], ["Bram Brindo"], clock())
    assert {"parcels", "signals", "batch_parcels", "do_not_mail"} <= set(holders(installation, "Brindo"))

    erase(installation, find_person(installation, "Bram Brindo"))
    assert holders(installation, "Brindo") == holders(installation, "Quarry") == []
    load_both()
    assert holders(installation, "Brindo") == holders(installation, "Quarry") == []
    shifted = load(installation, roll.replace("ALDER ST", "BIRCH ST"), "roll", name="wrong.csv")
    with installation.db.write() as db:
        undo_load(db, shifted["id"], clock())  # which reads the earlier roll again
    settle(installation)
    assert rows(installation, parcels)[2].address == "14 ALDER ST"
    assert [bool(row.owner) for row in rows(installation, parcels)] == [True, True, False, True, True]
    assert [one["parcel_id"] for one in stored(installation)] == ["A01 0003"]


@sqlite_only
def test_an_erased_filing_does_not_return_when_its_source_is_fetched_again(installation):
    notice = pdf("NOTICE OF FORECLOSURE SALE", "Bank v. Bram Brindo", "Property address: 14 Alder St")
    file = load(installation, notice, name="notice.pdf")
    erase(installation, find_person(installation, "Bram Brindo"))
    origin = Origin(file["source_id"], file["county_id"], file["holds"])
    assert not land_file(installation, origin, "notice.pdf", notice, by_hand=False).is_new
    assert holders(installation, "Brindo") == []


@sqlite_only
def test_an_undone_table_that_names_an_erased_person_stays_undone_when_it_is_fetched_again(
    installation, clock
):
    cases = table("case_number,address,owner", ["24-1", "14 Alder St", "Bram Brindo"])
    file = load(installation, cases, name="cases.csv")
    erase(installation, find_person(installation, "Bram Brindo"))
    with installation.db.write() as db:
        undo_load(db, file["id"], clock())
    origin = Origin(file["source_id"], file["county_id"], file["holds"])

    def fetch(text):
        landed = land_file(installation, origin, "cases.csv", text.encode(), by_hand=False)
        settle(installation)
        return landed.is_new, [one["case_number"] for one in stored(installation)]

    assert fetch(cases) == (False, [])
    changed = cases.replace("24-1", "24-2")
    assert [fetch(changed), fetch(changed)] == [(True, ["24-2"]), (False, ["24-2"])]
    assert holders(installation, "Brindo") == []


async def test_a_listing_stays_out_of_crawls_and_saved_pages(make_installation, server):
    installation = make_installation(**QUICK)
    url, page = publish(server, [1, 2], [3], total=3), server.url + path_of(2)
    await crawl(installation, url, details=True)
    erase(installation, find_listing(installation, page))
    assert holders(installation, "Number 2 Road") == []

    run = await crawl(installation, url, details=True)
    saved = File("saved.html", detail_page(2).encode(), ImportOptions(url=page))
    import_saved(installation, [saved], installation.now())
    assert (run.outcome, ids(installation)) == ("complete", ["1000001", "1000003"])
    assert holders(installation, "Number 2 Road") == []
    assert holders(installation, "Number 3 Road")


@sqlite_only
def test_a_listing_stays_out_of_a_file_with_another_name_and_its_home_keeps_notes(installation, clock):
    import_adverts(installation)
    erase(installation, find_listing(installation, "adverts:a4"))
    import_adverts(installation, name="again.csv")
    assert holders(installation, "Cellar") == []

    facts = {"address": "Keizersgracht 12-3", "city": "Amsterdam", "area_m2": 71, "bedrooms": 2}
    first, twin = store(installation, make_listing(**facts), make_listing(source="other", **facts))
    with installation.db.write() as db:
        db.execute(marks.insert().values(user_id=operator_id(db, clock()), listing_id=first, note="Call"))
    erase(installation, find_listing(installation, str(first)))
    assert [(row.listing_id, row.note) for row in rows(installation, marks)] == [(twin, "Call")]


@sqlite_only
def test_the_command_only_shows_until_it_is_told_and_can_be_lifted(installation, doorstep):
    import_adverts(installation)
    assert "adverts:a1" in doorstep("erase", "advertiser", "Zoë", "Quillfeather").stdout
    assert "a1" in ids(installation)
    assert "erasure 1" in doorstep("erase", "advertiser", "Zoë Quillfeather", "--yes").stdout
    assert holders(installation, "Quillfeather") == []
    doorstep("erase", "lift", 1)
    import_adverts(installation, ADVERTS + "\n")
    assert "a1" in ids(installation)


@pytest.mark.parametrize(
    ("name", "text", "is_found"),
    [
        ("Mary Smith", "SMITH JOHN & MARY", True),
        ("John Smith", "ask John A. Smith's office", True),
        ("John A Smith", "SMITH JOHN", True),
        ("John A Smith", "SMITH JOHN B", False),
        ("John Smith", "JOHN BROWN & MARY SMITH", False),
        ("John Smith", "John Smithers", False),
        ("J. Smith", "Mary Smith", False),
        ("Seán O'Brien", "OBRIEN SEAN", True),
        ("ERA", "era", True),
    ],
)
def test_which_spellings_are_the_same_person(name, text, is_found):
    assert is_named([hash_name(name)], text) == is_found


@sqlite_only
def test_a_name_that_is_also_a_stored_code_leaves_the_codes_alone(installation):
    store(installation, make_listing("1", agent="Active"), make_listing("2"))
    erase(installation, find_person(installation, "Active"))
    assert [(row.external_id, row.status) for row in rows(installation, listings)] == [("2", "active")]


def test_a_name_that_would_match_anybody_is_refused():
    with pytest.raises(UsageError, match="too short"):
        hash_name("Mr A.")


@given(st.lists(st.sampled_from(["Ada", "LOVELACE", "ada", "B.", "&", "12", "é", "\n", "Road"]), max_size=9))
def test_blotting_keeps_the_length_and_removes_the_name(words):
    names, text = [hash_name("Ada Lovelace")], " ".join(words)
    assert len(blotted(names, text)) == len(text)
    assert "Ada LOVELACE" not in blotted(names, text)


def as_zip(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", f"<si><t>{text}</t></si>" * 9)
    return file.getvalue()


def as_mail(text):
    (mail := EmailMessage()).set_content(text, cte="base64")
    return mail.as_bytes()


@pytest.mark.parametrize(
    "saved",
    [
        as_zip,
        as_mail,
        lambda text: json.dumps(text).encode(),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "</span> <span>").encode("ascii", "xmlcharrefreplace"),
        lambda text: b" " * (2**18 - 14) + text.encode(),
    ],
)
def test_a_name_is_found_however_a_document_is_saved(saved):
    names = [hash_name("Zoë Quillfeather")]
    assert holds_name(names, saved("Call Zoë Quillfeather today"))
    assert not holds_name(names, saved("Call Zoë Other today"))
