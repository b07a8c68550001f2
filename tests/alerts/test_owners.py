"""Searches and destinations: who may do what, and what is refused."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.alerts.coverage import is_covered
from doorstep.alerts.deliveries import delivery_page, retry_deliveries
from doorstep.alerts.destinations import (
    add_destination,
    list_destinations,
    pause_destination,
    remove_destination,
    signing_secret,
)
from doorstep.alerts.searches import list_searches, remove_search, save_search
from doorstep.channels.mail import read_stored
from doorstep.channels.registry import read_recipients
from doorstep.collect.feeds import add_feed, note_shown, update_feed
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from tests.support.alerting import member, operator, see, subscribe
from tests.support.listings import make_listing


def test_nobody_sees_or_touches_what_is_anothers(installation):
    theirs, me, now = subscribe(installation), member(installation), installation.now()
    [hook] = theirs.destination_ids
    see(installation, make_listing())
    with installation.db.write() as connection:
        assert list_searches(connection, me) == list_destinations(connection, me) == []
        assert delivery_page(connection, me, installation.now()).items == []
        for attempt in (
            lambda: save_search(connection, me, "mine", Filters(), [hook], now=now),
            lambda: remove_search(connection, me, "mine", installation.now()),
            lambda: remove_destination(connection, me, hook, installation.now()),
            lambda: signing_secret(connection, me, hook),
            lambda: pause_destination(connection, me, hook),
            lambda: retry_deliveries(connection, me, now, destination_id=hook),
        ):
            with pytest.raises(UsageError, match="You have no"):
                attempt()
        save_search(connection, me, "mine", Filters(strict=True), [], now=now)
        assert list_searches(connection, theirs.owner_id) == [theirs]


def test_a_member_gets_nothing_that_could_reach_a_private_address(installation):
    me = member(installation)
    urls = [
        "http://127.0.0.1/",
        "http://2130706433/",
        "http://[::1]/",
        "http://localhost/",
        "json://localhost/",
        "nope://",  # Apprise would call this no destination, but is never asked
    ]
    with installation.db.write() as connection:
        for url in [*urls, "mailto://a:b@localhost:25?to=c@example.com&from=d@example.com"]:
            with pytest.raises(UsageError, match=r"public internet|Only the operator"):
                add_destination(connection, me, url, installation.now(), trusted=True)
        with pytest.raises(UsageError, match="Only an admin"):
            add_destination(connection, me, "me@example.com", installation.now(), notices=True)


def test_one_destination_however_it_is_spelt(installation):
    owner = operator(installation)
    with installation.db.write() as connection:
        for spellings in (
            ("tgram://1:abc/42", " tgram://bot1:abc/42/?format=html ", "tgram://1%3Aabc/?to=42"),
            ("discord://7/abc", "https://discord.com/api/webhooks/7/abc", "discord://Bot@7/abc/?tts=no"),
            ("ada@example.com", "mailto:ada@Example.COM", "mailto://ada@example.com"),
            ("https://example.com", "HTTPS://Example.com:443/"),
        ):
            assert (
                len(
                    {
                        n
                        for url in spellings
                        for n in add_destination(connection, owner, url, installation.now())
                    }
                )
                == 1
            )


def test_a_removed_destinations_number_is_not_given_out_again(installation):
    search = subscribe(installation)
    with installation.db.write() as connection:
        remove_destination(connection, search.owner_id, *search.destination_ids, installation.now())
    assert subscribe(installation).destination_ids != search.destination_ids


def test_a_providers_mail_server_is_known():
    [address] = read_recipients("mailto://ada:pass%26word@gmail.com")
    server = ("smtp.gmail.com", "587", "starttls", "ada@gmail.com", "pass&word", "ada@gmail.com")
    assert read_stored(address.url) == ("ada@gmail.com", server)


@given(
    st.sampled_from(
        ["tgram://", "discord://", "discord-dm://", "mailto:", "mailtos://", "http://", "nope://", ""]
    ),
    st.lists(
        st.sampled_from(["1", ":", "/", "@", "?to=", "a.nl", "%", "[", " ", "\n", ",", "é"]), max_size=6
    ),
    st.sampled_from(["", "/1", "@a.nl"]),
)
def test_a_destination_is_read_or_refused_without_being_quoted(scheme, pieces, end):
    try:
        assert read_recipients(f"{scheme}{''.join(pieces)}:hunter2{end}")
    except UsageError as error:
        assert "hunter2" not in str(error)


def test_a_search_is_covered_by_a_healthy_feed_of_its_market(installation, clock):
    rent = subscribe(installation, filters={"transaction": "rent", "max_price": 1})
    sale = subscribe(installation, name="to buy", filters={"transaction": "sale"})
    listing_id = see(installation, make_listing())
    with installation.db.write() as connection:
        feed = add_feed(connection, "https://portal.example/", "portal", installation.now(), trusted=False)
        note_shown(connection, installation, feed, [listing_id], installation.now())
        assert not is_covered(connection, rent, installation.now())
        update_feed(connection, feed, every_seconds=120, primed_at=installation.now())
        assert is_covered(connection, rent, installation.now())
        assert not is_covered(connection, sale, installation.now())
        assert not is_covered(connection, rent, installation.now() + timedelta(hours=1))
        update_feed(connection, feed, trouble="blocked")
        assert not is_covered(connection, rent, installation.now())
