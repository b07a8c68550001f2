"""Templates, redirects and errors, for a browser with scripts or without."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from doorstep.store.paused import alerts_paused
from doorstep.web.cookies import csrf_token
from doorstep.web.errors import Problem
from doorstep.web.pages import wording
from doorstep.web.pages.assets import asset, icon
from doorstep.web.pages.navigation import sections_for, waiting_for_review
from doorstep.web.security import caller_of
from doorstep.web.site import home_of

FLASH_COOKIE = "doorstep_flash"
THEME_COOKIE = "doorstep_theme"
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def url(path: str, pairs: Iterable[tuple[str, object]] = (), **more: object) -> str:
    """A path with its query. What is None or empty is left out."""
    given = [(name, value) for name, value in (*pairs, *more.items()) if value not in (None, "")]
    return f"{path}?{urlencode(given, safe=',/')}" if given else path


templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent.parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update({function.__name__: function for function in wording.FILTERS})
templates.globals.update(asset=asset, icon=icon, url=url, site_notice=None)


def say_on_every_page(text: str) -> None:
    """For as long as this process runs."""
    templates.globals["site_notice"] = text


async def page(request: Request, template: str, **values: Any) -> Response:
    """A whole page, with what its frame needs."""
    home, caller = home_of(request), caller_of(request)
    if caller and home.settings.hosting.charges:
        values["paused"] = await home.reading(alerts_paused, home.settings, caller.user.id)
    badges = await home.reading(waiting_for_review) if caller and caller.may("review") else {}
    response = fragment(request, template, badges=badges, **values)
    if FLASH_COOKIE in request.cookies:
        response.delete_cookie(FLASH_COOKIE)
    return response


def fragment(request: Request, template: str, **values: Any) -> Response:
    home, caller, theme = home_of(request), caller_of(request), request.cookies.get(THEME_COOKIE)
    common = {
        "me": caller,
        "path": request.scope["path"],
        "now": home.now(),
        "csrf": csrf_token(request),
        "sections": sections_for(caller, home.settings.hosting),
        "badges": {},
        "theme": theme if theme in ("light", "dark") else "system",
        "flash": unquote(request.cookies.get(FLASH_COOKIE, "")),
        "web": home.settings.web,
        "hosting": home.settings.hosting,
        "has_bot": bool(home.settings.alerts.telegram_token),
        "paused": False,
    }
    html = templates.get_template(template).render(common | values)
    return HTMLResponse(html, headers={"Vary": "HX-Request"})  # or Back could show a part for the whole


def go_to(request: Request, path: str, message: str | None = None) -> Response:
    """The answer to a form. The next page shows `message` for a moment."""
    response = Response(headers={"HX-Redirect": path}) if from_htmx(request) else RedirectResponse(path, 303)
    if message:
        response.set_cookie(FLASH_COOKIE, quote(message[:200]), 60, httponly=True)
    return response


def own_path(wanted: str) -> str:
    """Where a request asks to go next, if that is on this site."""
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"


def from_htmx(request: Request) -> bool:
    return "hx-request" in request.headers


def error_page(request: Request, problem: Problem) -> Response:
    """A form that htmx sent stays as it was typed, and shows the message."""
    if problem.status == 401 and request.scope["path"] != "/sign-in":
        return go_to(request, url("/sign-in", next=_came_from(request)))
    message = _in_words(problem)
    if from_htmx(request):
        return PlainTextResponse(message, problem.status, {"HX-Reswap": "none"})
    response = fragment(request, "error.html", status=problem.status, message=message)
    response.status_code = problem.status
    return response


def _came_from(request: Request) -> str | None:
    if from_htmx(request):
        here = urlsplit(request.headers.get("hx-current-url", ""))
    elif request.method == "GET":
        here = request.url.components
    else:
        return None
    return None if here.path == "/" else here.path + (f"?{here.query}" if here.query else "")


def _in_words(problem: Problem) -> str:
    if not problem.errors:
        return "There is no page at this address." if problem.detail == "Not Found" else problem.detail
    first = problem.errors[0]
    return f"{first.field.partition('.')[2].replace('_', ' ').capitalize()}: {first.message}."
