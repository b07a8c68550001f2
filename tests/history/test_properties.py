from doorstep.history.properties import create_properties, move_listings, surviving_id
from doorstep.store.schema.history import properties
from tests.support.listings import make_listing, rows, store


def one_home(installation, *listings):
    ids = store(installation, *listings, match=False)
    with installation.db.write() as connection:
        create_properties(connection, [ids])
    return ids


def test_a_property_has_the_best_of_each_field_and_the_lowest_price(installation):
    one_home(
        installation,
        make_listing("1", 1500, bedrooms=2, latitude=52.0, longitude=4.0, geo_precision="city"),
        make_listing("2", 340, price_period="week", bedrooms=3, photos=["https://portal.example/2.jpg"]),
        make_listing("3", 1490, bedrooms=2, area_m2=61, latitude=52.3, longitude=4.9, geo_precision="exact"),
        make_listing("4", 900, currency="GBP"),
    )
    [row] = rows(installation, properties)
    assert (row.price, row.price_period, row.bedrooms, row.area_m2) == (340, "week", 2, 61)
    assert (row.latitude, row.photo, row.listing_count) == (52.3, "https://portal.example/2.jpg", 4)


def test_a_property_is_live_while_any_listing_is(installation, clock):
    one_home(installation, make_listing("1", 1400), make_listing("2", 1500))
    clock.advance(days=1)
    store(installation, make_listing("1", 1400, availability="gone"), via="check", match=False)
    [row] = rows(installation, properties)
    assert (row.status, row.price, row.availability, row.off_market_at) == ("active", 1500, None, None)
    store(installation, make_listing("2", 1500, availability="gone"), via="check", match=False)
    [row] = rows(installation, properties)
    assert (row.status, row.off_market_at) == ("removed", installation.now())


def test_a_merged_property_leads_to_the_survivor_and_can_be_restored(installation):
    _, second = one_home(installation, make_listing("1")) + one_home(installation, make_listing("2"))
    kept, absorbed = (row.id for row in rows(installation, properties))
    with installation.db.write() as connection:
        move_listings(connection, {second: kept})
        assert surviving_id(connection, absorbed) == kept
        move_listings(connection, {second: absorbed})
        assert surviving_id(connection, absorbed) == absorbed
    assert [(row.status, row.listing_count) for row in rows(installation, properties)] == [("active", 1)] * 2
