"""One advert that is posted, or saved, again and again."""

from doorstep.match.assign import rematch
from doorstep.match.index import Index
from doorstep.match.regroup import Vicinity
from doorstep.match.rulings import split
from tests.support.listings import store
from tests.support.marks import sqlite_only
from tests.support.properties import flat, grouped, prose

pytestmark = sqlite_only

ADVERT = {"address": "Tulpstraat", "description": prose(1)}


def repost(installation, clock, times, **advert):
    for day in range(times):
        store(installation, flat("a", day, **advert or ADVERT))
        clock.advance(days=1)
        yield day + 1


def test_daily_reposts_that_all_stay_live_are_one_home_every_day(installation, clock):
    for count in repost(installation, clock, 45):  # more than a street's block holds
        assert grouped(installation) == [list(range(1, count + 1))]
    rematch(installation)
    assert len(grouped(installation)) == 1


def test_a_repost_is_compared_with_only_a_few_of_the_copies(installation, clock):
    list(repost(installation, clock, 20))
    with installation.db.read() as connection:
        index = Index(connection)
        around = Vicinity(connection, index, installation.settings.matching)
        around.gather(index.read([20]))
        assert sorted(around.surveys) == [1, 19, 20]
        assert sorted(*around.regroup().groups) == list(range(1, 21))


def test_every_copy_is_matched_again_when_the_text_proves_to_be_an_agency_s(installation, clock):
    list(repost(installation, clock, 6))
    store(installation, flat("a", "house", area_m2=140, price=3000, **ADVERT))
    assert len(grouped(installation)) == 7


def test_a_person_s_split_of_an_early_copy_stands(installation, clock):
    list(repost(installation, clock, 8))
    with installation.db.write() as connection:
        split(connection, installation, [3], by="somebody")
    store(installation, flat("b", price=1450, address="Eikenlaan 4"))
    rematch(installation)
    assert grouped(installation) == [[1, 2, 4, 5, 6, 7, 8], [3], [9]]


def test_more_identical_rows_than_a_block_holds_are_one_home(installation):
    for batch in range(3):
        rows = (
            flat("a", f"row-{'a' * 24}-{100 * batch + n + 1}", address="Tulpstraat 33") for n in range(100)
        )
        store(installation, *rows)
    assert len(grouped(installation)) == 1
