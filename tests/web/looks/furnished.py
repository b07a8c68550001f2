"""A hosted Doorstep with something to show on every page, and the addresses of the pages that have an id."""

import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx2
from selectolax.lexbor import LexborHTMLParser

from doorstep.accounts.links import make_link
from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.alerts.outcomes import unsubscribe_token
from doorstep.demo import run as demo
from doorstep.demo.county import COUNTY, load_county
from doorstep.demo.history import load_history
from doorstep.demo.renter import SCAM, set_up_renter
from doorstep.demo.routers import simulated_routers
from doorstep.demo.town import Town
from doorstep.installation import open_installation, system_time
from doorstep.market import update_market
from doorstep.market.valuation import refresh_estimates
from doorstep.match.review import review_queue
from doorstep.settings import Settings
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import destinations
from doorstep.store.schema.history import listings
from doorstep.store.schema.records import signals
from doorstep.store.users import operator_id
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import NO_LIMITS
from tests.support.browsing import served
from tests.support.listings import rows
from tests.support.openid import Provider
from tests.support.pages import shown_secret
from tests.support.server import Reply, server_in_thread
from tests.support.simulator import simulator_in_thread
from tests.support.stripe import Stripe
from tests.support.telegram import TOKEN, Telegram
from tests.support.threads import in_thread
from tests.support.town import replace_portals
from tests.support.waiting import PATIENCE_SECONDS

HOMES = "id,title,price,city,bedrooms\n1,Canal flat with a view,1800,Delft,2\n2,Attic,1200,Delft,1\n3,,,,\n"
FLAT = {
    "title": "Corner flat",
    "transaction": "rent",
    "country": "NL",
    "city": "Amsterdam",
    "address": "Wibautstraat 131",
    "bedrooms": 2,
}
VIOLATIONS = "Case,Filed,Address,Status,Inspector\nCE 1,2024-05-01,14 Alder Street,OPEN,Islip\n"


@contextmanager
def furnished(folder):
    """Yields its `url`, an `admin` and a `member` as cookies, and `examples`: addresses by their route."""
    with ExitStack() as stack:
        start = stack.enter_context
        portals = start(simulator_in_thread(size=160, clock=system_time))
        town, other = start(in_thread(Town(["tiles", "blocked"]))), start(server_in_thread())
        other.on("*", Reply(status=204))
        stripe, google = start(in_thread(Stripe(lambda: datetime.now(UTC)))), start(in_thread(Provider()))
        hosts = [url.removeprefix("http://") for url in portals.urls]
        settings = Settings(
            web=NO_LIMITS | {"sign_up": True, "tile_url": other.url + "/{z}/{x}/{y}.png"},
            hosting={"landing": True} | stripe.settings | google.settings,
            alerts={"telegram_token": TOKEN, "telegram_url": start(in_thread(Telegram())).url},
            network={"delay": 0, "allow_private": [*hosts, *town.hosts]},
            discovery={"directories": ["openstreetmap"], "overpass_url": town.overpass_url},
            commute=start(in_thread(simulated_routers())),
            matching={"review": 0.05, "duplicate": 1, "photos": 0},  # so that pairs wait for review
        )
        replace_portals(folder)
        installation = start(open_installation(folder, settings=settings))
        tokens, examples = _store(installation, portals, other.url)
        url = start(served(installation))
        with httpx2.Client(base_url=url, timeout=None, trust_env=False) as admin:
            admin.cookies.set(SESSION_COOKIE, tokens["admin"], domain="127.0.0.1")
            examples |= _use(admin, installation)
        cookies = {role: {"name": SESSION_COOKIE, "value": one, "url": url} for role, one in tokens.items()}
        search_url = portals.sites["canalside"].search_url("rent")
        yield SimpleNamespace(
            url=url, installation=installation, examples=examples, search_url=search_url, **cookies
        )


def _store(installation, portals, webhook):
    now = installation.now()
    with installation.db.write() as db:
        admin = operator_id(db, now)
        db.execute(users.update().values(email="alexandra.vandenberg@housing.example.com"))
        member = add_user(db, "member@example.com", "member", now)
        links = {
            f"/{kind}/{{token}}": [make_link(db, kind, member.id, now)]
            for kind in ("setup", "reset", "verify")
        }
        tokens = {
            role: start_session(db, installation, one).token
            for role, one in (("admin", admin), ("member", member.id))
        }
    load_history(installation, portals, days=35)
    load_county(installation)
    update_market(installation)
    refresh_estimates(installation, limit=1000)
    with installation.db.write() as db:
        demo.save_commutes(db, installation)
        demo.save_searches(db, installation, webhook)
        set_up_renter(db, installation)
    [destination] = rows(installation, destinations)
    placed = rows(installation, signals, signals.c.parcel.is_not(None))[-1]
    return tokens, links | {
        "/market": ["/market?compare=nl/amsterdam/west"],
        "/searches/new": ["/searches/new?first_run=1"],
        "/parcels": ["/parcels?q=sample+holdings"],
        "/unsubscribe/{token}": [f"/unsubscribe/{unsubscribe_token(destination.id, destination.secret)}"],
        "/users/{user_id}/role": [f"/users/{member.id}/role?role=reviewer"],
        "/parcels/{parcel}": [f"/parcels/{placed.parcel}"],
        "/documents/{document_id}": [f"/documents/{placed.document_id}"],
    }


def _use(admin, installation):
    """What only a request can bring about."""
    csrf = LexborHTMLParser(admin.get("/docs").text).css_first("[data-csrf]").attributes["data-csrf"]

    def send(path, file=None, **fields):
        answer = admin.post(path, data=fields | {"csrf_token": csrf}, files=file and {"file": file})
        assert not answer.is_error, answer.text
        return answer.headers.get("Location") or answer

    send("/contact", email="visitor@example.com", message="Do you cover Utrecht?\nI move there in May.")
    send("/do-not-mail", lines="SAMPLE HOLDINGS LLC\n14 Alder Street")
    send("/lists/1/batches")
    with installation.db.read() as db:
        pair = review_queue(db, limit=1)[0]
    send("/review", a=pair.listing_a, b=pair.listing_b, verdict="same")
    previewed, imported = (
        send(
            "/import",
            (f"{name}.csv", HOMES.replace("Attic", name)),
            source=name,
            country="NL",
            transaction="rent",
        )
        for name in ("delft", "agency")
    )
    form = LexborHTMLParser(admin.get(imported).text).css(".import input[value]:not([type=checkbox])")
    send(imported, step="import", **{one.attributes["name"]: one.attributes["value"] or "" for one in form})
    key = shown_secret(send("/account/keys", name="Marketplace", scopes="submit", source="market"))
    for name in "ab":
        offer = FLAT | {"external_id": name, "price": 1725, "area_m2": 64}
        admin.post(
            "/api/v1/submissions", json=offer, headers={"Authorization": f"Bearer {key}"}
        ).raise_for_status()
    city = send("/start/city", city="Delft", transaction="rent")
    for path, words in {city: "a list of homes", "/submissions": "likely", "/deliveries": SCAM.title}.items():
        _wait_for(admin, path, words)
    merged_or_suspect = (listings.c.id == pair.listing_a) | (listings.c.title == SCAM.title)
    return {
        "/homes/{property_id}": [
            f"/homes/{one.property_id}" for one in rows(installation, listings, merged_or_suspect)
        ],
        "/import/{upload}": [previewed, imported],
        "/records/preview": [send("/records", ("cases.csv", VIOLATIONS), county=COUNTY, holds="violation")],
        "/cities/{city_id}": [city],
    }


def _wait_for(admin, path, words):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while words not in (text := LexborHTMLParser(admin.get(path).text).css_first("main").text()):
        assert time.monotonic() < deadline, " ".join(text.split())
        time.sleep(0.2)
