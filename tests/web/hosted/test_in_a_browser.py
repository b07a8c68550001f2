"""From the landing page to a paying member, in Chromium, whose policy and cookies are the real ones."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.marks import sqlite_only
from tests.support.openid import Provider
from tests.support.stripe import Stripe
from tests.support.telegram import TOKEN, Telegram
from tests.support.threads import in_thread

PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def service(make_installation):
    with (
        in_thread(Stripe(lambda: datetime.now(UTC))) as stripe,
        in_thread(Provider()) as provider,
        in_thread(Telegram()) as telegram,
    ):
        provider.be("1001", "ada@gmail.com")
        installation = make_installation(
            web=NO_LIMITS | {"sign_up": True, "tile_url": ""},
            hosting={"landing": True} | stripe.settings | provider.settings,
            alerts={"telegram_token": TOKEN, "telegram_url": telegram.url},
        )
        with served(installation) as url:
            yield SimpleNamespace(url=url, telegram=telegram)


def sign_up(page):
    page.goto("/")
    page.get_by_role("link", name="Try it free for 7 days").first.click()
    page.get_by_role("link", name="Continue with Google").click()
    page.wait_for_url("**/homes*")


@sqlite_only
@pytest.mark.parametrize("scripts", [True, False])
def test_a_visitor_signs_up_and_pays(browser, service, scripts):
    with watched_page(browser, service.url, java_script_enabled=scripts) as page:
        sign_up(page)
        page.get_by_role("link", name="Plan").click()
        page.get_by_role("button", name="Subscribe").first.click()
        expect(page.locator(".standing")).to_contain_text("€9.99 a month. Your first payment")


@sqlite_only
def test_on_a_phone_telegram_is_linked(browser, service):
    with watched_page(browser, service.url, viewport=PHONE) as page:
        sign_up(page)
        page.goto("/destinations")
        page.get_by_role("button", name="Link Telegram").click()
        token = page.get_by_role("link", name="Open Telegram").get_attribute("href").partition("=")[2]
        service.telegram.hear(f"/start {token}", id=77, type="private", first_name="Ada")
        expect(page.locator(".rows strong")).to_have_text("Telegram: Ada")
