"""Templates, the bundle that they load, redirects and errors, for a browser with scripts or without."""

import json
import mimetypes
import re
from collections.abc import Iterable
from functools import cache
from hashlib import blake2s
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from doorstep.store.users import alerts_paused
from doorstep.web.cookies import csrf_token
from doorstep.web.errors import Problem
from doorstep.web.pages import formats
from doorstep.web.pages.navigation import TROUBLE_TABS, needing_attention, sections_for
from doorstep.web.security import caller_of, find_caller
from doorstep.web.site import installation_of

FOLDER = Path(__file__).parent.parent / "static"

FLASH_COOKIE = "doorstep_flash"
THEME_COOKIE = "doorstep_theme"
# Windows takes these from its registry, where any program may have written text/plain.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class _KeptFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"  # URLs hold a digest
        return response


def static_files() -> ASGIApp:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    return GZipMiddleware(_KeptFiles(directory=FOLDER), compresslevel=5)


def asset(name: str) -> str:
    return f"/static/{name}?v={_digest(name, (FOLDER / name).stat().st_mtime_ns)}"


def icon(name: str) -> Markup:
    """The SVG of an icon that is named in frontend/icons.txt."""
    return Markup('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{}</svg>').format(_icons()[name])


@cache
def _digest(name: str, modified: int) -> str:
    return blake2s((FOLDER / name).read_bytes(), digest_size=6).hexdigest()


@cache
def _icons() -> dict[str, Markup]:
    drawings = json.loads((FOLDER / "icons.json").read_text(encoding="utf-8"))
    return {name: Markup(drawing) for name, drawing in drawings.items()}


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
templates.filters.update({function.__name__: function for function in formats.FILTERS})
templates.globals.update(asset=asset, icon=icon, url=url, site_notice=None, trouble_tabs=TROUBLE_TABS)


def say_on_every_page(text: str) -> None:
    """Show a notice on every page, for as long as this process runs."""
    templates.globals["site_notice"] = text


async def page(request: Request, template: str, **values: Any) -> Response:
    """Render a whole page, with what its frame needs, such as the menu's counts."""
    installation, caller = installation_of(request), caller_of(request)
    if caller and installation.settings.hosting.charges:
        values["paused"] = await installation.reading(alerts_paused, installation.settings, caller.user.id)
    badges = await installation.reading(needing_attention, caller) if caller else {}
    response = fragment(request, template, badges=badges, **values)
    if FLASH_COOKIE in request.cookies:
        response.delete_cookie(FLASH_COOKIE)
    return response


def fragment(request: Request, template: str, **values: Any) -> Response:
    installation, caller, theme = (
        installation_of(request),
        caller_of(request),
        request.cookies.get(THEME_COOKIE),
    )
    sections = sections_for(caller, installation.settings.hosting)
    common = {
        "me": caller,
        "path": request.scope["path"],
        "now": installation.now(),
        "csrf": csrf_token(request),
        "sections": sections,
        "section": next((one for one in sections if one.tab_of(request.scope["path"])), None),
        "badges": {},
        "theme": theme if theme in ("light", "dark") else "system",
        "flash": unquote(request.cookies.get(FLASH_COOKIE, "")),
        "web": installation.settings.web,
        "hosting": installation.settings.hosting,
        "has_bot": bool(installation.settings.alerts.telegram_token),
        "paused": False,
    }
    html = templates.get_template(template).render(common | values)
    return HTMLResponse(html, headers={"Vary": "HX-Request"})  # or Back could show a part for the whole


def go_to(request: Request, path: str, message: str | None = None) -> Response:
    """Redirect the browser, with htmx or without. The next page shows `message` for a moment."""
    response = Response(headers={"HX-Redirect": path}) if from_htmx(request) else RedirectResponse(path, 303)
    if message:
        response.set_cookie(FLASH_COOKIE, quote(message[:300]), 60, httponly=True)
    return response


def leave_for(request: Request, service: str, url: str) -> Response:
    """Send the browser to another site by a page in between, as our `form-action` policy bars a redirect."""
    if from_htmx(request):
        return go_to(request, url)
    response = fragment(request, "hosted/leaving.html", service=service, address=url)
    response.headers["Refresh"] = f"0; url={url}"
    return response


def own_path(wanted: str) -> str:
    """The path that a request asks to go to next if it is on this site, and otherwise `/`."""
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"


def from_htmx(request: Request) -> bool:
    return "hx-request" in request.headers


async def error_page(request: Request, problem: Problem) -> Response:
    """Answer an error with a page, or a redirect to sign-in.

    htmx gets only the message, so that its form stays as it was typed.
    """
    if problem.status == 401 and request.scope["path"] != "/sign-in":
        return go_to(request, url("/sign-in", next=_came_from(request)))
    message = _in_words(problem)
    if from_htmx(request):
        return PlainTextResponse(message, problem.status, {"HX-Reswap": "none"})
    if problem.status in (404, 405):  # no route was found, so nothing has asked who this is
        request.state.caller = caller_of(request) or await find_caller(request)
    shown = {"status": problem.status, "message": message}
    if problem.status in (403, 404):
        response = await page(request, "error.html", **shown)
    else:
        response = fragment(request, "error.html", **shown)  # with no counts: the database may be the trouble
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
    is_mistyped = any(one.field.startswith("path.") for one in problem.errors)
    if is_mistyped or problem.detail in ("Not Found", "Method Not Allowed"):
        return "There is no page at this address. Check it, or go back."
    if not problem.errors:
        return problem.detail
    first = problem.errors[0]
    return f"{first.field.partition('.')[2].replace('_', ' ').capitalize()}: {first.message}."
