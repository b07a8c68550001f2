"""The dashboard without a browser: a visitor who has cookies, reads pages and sends forms."""

from selectolax.lexbor import LexborHTMLParser

from doorstep.web.cookies import SESSION_COOKIE
from tests.support.api import ORIGIN


class Visitor:
    def __init__(self, site, role=None, email=None):
        self.client = site.client(base=ORIGIN)
        if role:
            person = site.person(role, email)
            self.user = person.user
            self.client.cookies.set(SESSION_COOKIE, person.token, domain="127.0.0.1")

    async def open(self, path, status=200):
        response = await self.client.get(path, follow_redirects=True)
        assert response.status_code == status, response.text
        return LexborHTMLParser(response.text)

    async def texts(self, path, selector):
        return [" ".join(node.text().split()) for node in (await self.open(path)).css(selector)]

    async def send(self, path, status=200, files=None, **fields):
        """As htmx sends a form."""
        token = (await self.open("/docs")).css_first("[data-csrf]").attributes["data-csrf"]
        data, headers = fields | {"csrf_token": token}, {"HX-Request": "true"}
        response = await self.client.post(path, data=data, files=files, headers=headers)
        assert response.status_code == status, response.text
        return response


def shown_secret(response):
    return LexborHTMLParser(response.text).css_first(".secrets input").attributes["value"]
