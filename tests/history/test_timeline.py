"""What the events of several adverts mean for their home."""

from datetime import timedelta

import pytest

from doorstep.search.history import timelines
from doorstep.search.properties import get_property
from tests.support.alerting import see, take_down
from tests.support.listings import make_listing

LISTED, GONE = ("Listed", 2300), ("Let", None)


class Home:
    """Each step takes a day."""

    def __init__(self, installation, clock):
        self.installation, self.clock, self.ids = installation, clock, {}

    def show(self, name, price, **values):
        self.clock.advance(days=1)
        listing = make_listing(name, price, source=name[0], **values)
        first = next(iter(self.ids.values()), None)
        self.ids[name] = see(self.installation, listing, same_property_as=first, then_plan=False)

    def remove(self, name):
        self.clock.advance(days=1)
        take_down(self.installation, self.ids[name])

    def read(self):
        with self.installation.db.read() as db:
            facts, [past] = get_property(db, 1).facts, timelines(db, [1]).values()
        return past, past.price_before_cut(facts["lead_listing_id"], facts, facts["on_market_since"])


@pytest.fixture
def home(installation, clock):
    return Home(installation, clock)


# An advert's portal is its name's letter.
STORIES = {
    "re-posted lower": ("a1=2300 -a1 a2=2100", [LISTED, GONE, ("Posted again", 2100)], 2300, 1),
    "the removal is noticed later": ("a1=2300 a2=2100 -a1", [LISTED, ("Posted again", 2100)], 2300, 1),
    "moved to another portal": ("a1=2300 b1=2100 -a1", [LISTED, ("Posted again", 2100)], 2300, 1),
    "another portal's rounding": ("a1=2300 b1=2299 -a1", [LISTED, ("Posted again", 2299)], None, 1),
    "re-posted higher": ("a1=2300 a2=2400 -a1", [LISTED, ("Posted again", 2400)], None, 1),
    "cheaper elsewhere": ("a1=2300 b1=2100", [LISTED, ("Listed", 2100)], None, 2),
    "one of two leaves": (
        "a1=2300 b1=2100 a1=2300 -a1",
        [LISTED, ("Listed", 2100), ("One advert: let", None)],
        None,
        1,
    ),
    "a cut outlasts a re-post": (
        "a1=2300 a1=2100 a2=2100 -a1",
        [LISTED, ("Price cut", 2100), ("Posted again", 2100)],
        2300,
        1,
    ),
    "the same advert returns lower": (
        "a1=2300 -a1 a1=2100",
        [LISTED, GONE, ("Back on the market", 2100)],
        2300,
        1,
    ),
    "it returns in a new spell": (
        "a1=2300 -a1 wait a1=2100",
        [LISTED, GONE, ("Back on the market", 2100)],
        None,
        1,
    ),
    "a new advert in a new spell": ("a1=2300 -a1 wait a2=2100", [LISTED, GONE, ("Listed", 2100)], None, 1),
}


@pytest.mark.parametrize(("steps", "lines", "was", "on_offer"), STORIES.values(), ids=STORIES)
def test_a_story(home, clock, steps, lines, was, on_offer):
    for step in steps.split():
        if step == "wait":
            clock.advance(days=60)
        elif step.startswith("-"):
            home.remove(step[1:])
        else:
            home.show(*step.split("="))
    past, before = home.read()
    assert [(one.label, one.price and one.price.amount) for one in past.entries] == lines
    assert (before, past.on_offer) == (was, on_offer)


def test_a_repost_by_the_week_is_compared_on_its_own_terms(home):
    home.show("a1", 2600)
    home.remove("a1")
    home.show("a2", 540, price_period="week")
    past, before = home.read()
    assert (before, past.entries[-1].change) == (pytest.approx(600, abs=3), pytest.approx(-0.1, abs=0.005))


def test_an_advert_is_listed_on_the_day_that_it_states(home, installation):
    stated = installation.now() - timedelta(days=9)
    home.show("a1", 2300, listed_at=stated)
    [entry] = home.read()[0].entries
    assert (entry.at, entry.seen_at) == (stated, installation.now())
