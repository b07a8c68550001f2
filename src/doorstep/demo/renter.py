"""The demo's user as a renter: their letter and applications, and two adverts to be wary of."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from sqlalchemy import Connection

from doorstep.history.intake import store_sightings
from doorstep.history.listings import stored_listing
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.normalise import finish, locale_for
from doorstep.search.applications import set_application
from doorstep.search.filters import Filters
from doorstep.search.find import find_properties
from doorstep.search.letters import save_letter
from doorstep.search.marks import STATUSES
from doorstep.search.scope import Browse
from doorstep.store.users import operator_id

BOARD = "noticeboard"
LETTER = (
    "Dear {agent|Sir or Madam},\n\nI would like to view {address|the home}, which I saw on {portal} "
    "for {price}. I can move in next month.\n\nKind regards"
)
SCAM = Listing(
    source=BOARD,
    external_id="1",
    title="Lovely canal flat, all bills included",
    description="I am working abroad, so send the deposit by Western Union. You get the keys by courier.",
    price=Decimal(450),
    currency="EUR",
    price_period="month",
    transaction="rent",
    property_type="apartment",
    bedrooms=2,
    area_m2=70,
    city="Amsterdam",
    country="NL",
)


def set_up_renter(connection: Connection, installation: Installation) -> None:
    """Give the demo's user a letter and applications, and store a scam and a clone.

    Call it once the searches are saved, so that the suspect adverts alert.
    """
    user_id, now = operator_id(connection, installation.now()), installation.now()
    wanted = Browse(Filters(transaction="rent", min_bedrooms=2))
    copied, *homes = find_properties(connection, wanted, limit=1 + len(STATUSES))
    real = stored_listing(copied.listings[0])
    cheap = round((real.price or Decimal()) / 2, -1)
    clone = replace(real, source=BOARD, external_id="2", url=None, agent="Private landlord", price=cheap)
    scam = finish(replace(SCAM), locale_for("en", "NL"))
    store_sightings(connection, installation, [scam, clone], Sighting(via="file", at=now))
    save_letter(connection, user_id, LETTER)
    viewing = now.replace(hour=16, minute=30, second=0, microsecond=0) + timedelta(days=2)
    for home, status in zip(homes, STATUSES, strict=False):
        set_application(connection, user_id, home.facts["id"], status, viewing)
