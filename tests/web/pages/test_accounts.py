import re
from urllib.parse import urlsplit

import pytest

from doorstep.accounts.users import find_user, list_users
from tests.support.api import PASSWORD
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor, shown_secret
from tests.support.smtp import MailServer

pytestmark = sqlite_only
EMAIL = "new@example.com"


def mailed_path(mail):
    return urlsplit(re.search(r"http\S+", mail.received[-1][1].get_content())[0]).path


async def test_sign_up_verify_forget_reset_and_delete(make_site):
    async with MailServer() as mail:
        site = await make_site(web={"sign_up": True}, alerts={"smtp_url": mail.url().removesuffix("&to=")})
        person = Visitor(site)
        await person.send("/sign-up", email=EMAIL, password=PASSWORD)
        assert "Confirm your address" in (await person.open("/account")).text()
        await person.open(mailed_path(mail))  # as a mail scanner would
        await person.send(mailed_path(mail))
        assert (await site.installation.reading(find_user, EMAIL)).verified

        await person.send("/sign-out")
        assert await person.texts("/account", "h1") == ["Sign in"]
        await person.send("/forgot", email=EMAIL)
        await person.send(mailed_path(mail), password="another long password")
        await person.open(mailed_path(mail), 404)
        await person.send("/account/delete", 403, password=PASSWORD)
        await person.send("/account/delete", password="another long password")
        assert await site.installation.reading(find_user, EMAIL) is None


async def test_an_invited_user_chooses_a_password_and_returns_to_the_page_they_wanted(site):
    admin, guest = Visitor(site, "admin"), Visitor(site)
    link = shown_secret(await admin.send("/users", email=EMAIL, role="reviewer"))
    await guest.send(urlsplit(link).path, password=PASSWORD)
    assert await guest.texts("/review", ".sidebar li a") == [
        *("Homes", "Market", "Alerts", "Applications", "Commutes", "Lists", "Review", "Account")
    ]

    later = Visitor(site)
    wanted = (await later.open("/homes?q=garden")).css_first("[name=next]").attributes["value"]
    assert "don't match" in (await later.send("/sign-in", 401, email=EMAIL, password="wrong")).text
    answer = await later.send("/sign-in", email=EMAIL, password=PASSWORD, next=wanted)
    assert answer.headers["HX-Redirect"] == "/homes?q=garden"

    invited = (await site.installation.reading(list_users))[-1]
    await admin.send(f"/users/{invited.id}/role", role="member")
    await later.open("/review", 403)


@pytest.mark.parametrize(
    "wanted", ["//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"]
)
async def test_signing_in_never_leads_to_another_site(site, wanted):
    response = await Visitor(site, "member").client.get("/sign-in", params={"next": wanted})
    assert response.headers["Location"] == "/"


async def test_a_key_is_shown_once_and_works_until_it_is_revoked(site):
    me = Visitor(site, "member")
    secret = shown_secret(
        await me.send("/account/keys", name="script", scopes="read", source="", webhook_url="")
    )
    assert secret not in (await me.open("/account")).html
    assert (await site.client(secret).get("/properties")).status_code == 200
    await me.send("/account/keys/1/delete")
    assert (await site.client(secret).get("/properties")).status_code == 401
