"""The session's cookie, and the token that proves a form or a script is our own."""

import hmac
import secrets

from fastapi import Request, Response

from doorstep.accounts.hashes import digest
from doorstep.accounts.sessions import Session
from doorstep.model.errors import Forbidden
from doorstep.web.site import installation_of

SESSION_COOKIE = "doorstep_session"
VISITOR_COOKIE = "doorstep_visitor"  # what a sign-in form's token is tied to
CSRF_HEADER = "X-CSRF-Token"
CSRF_FIELD = "csrf_token"


def keep_session(request: Request, response: Response, session: Session) -> None:
    seconds = int(installation_of(request).settings.web.session_length.total_seconds())
    _set(request, response, SESSION_COOKIE, session.token, seconds)


def forget_session(request: Request, response: Response) -> None:
    _set(request, response, SESSION_COOKIE, "", 0)


def csrf_token(request: Request) -> str:
    """The token for a form's `csrf_token` field or the `X-CSRF-Token` header. It changes with the session."""
    seed = _seed(request)
    if seed is None:
        seed = request.state.new_visitor = getattr(request.state, "new_visitor", secrets.token_urlsafe(24))
    return digest(f"csrf:{seed}")


def visitor_cookie(request: Request) -> str | None:
    """The Set-Cookie value that a response owes, if it holds a token for a browser with no cookie yet."""
    if not hasattr(request.state, "new_visitor"):
        return None
    carrier = Response()
    _set(request, carrier, VISITOR_COOKIE, request.state.new_visitor, None)
    return carrier.headers["set-cookie"]


async def check_csrf(request: Request) -> None:
    # Cookies don't tell ports or sibling hosts apart, so a neighbour could plant one. This header does.
    from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    given = request.headers.get(CSRF_HEADER) or str((await request.form()).get(CSRF_FIELD, ""))
    if (
        from_elsewhere
        or not _seed(request)
        or not hmac.compare_digest(digest(given), digest(csrf_token(request)))
    ):
        raise Forbidden("This form is out of date, or came from another site. Reload the page and try again.")


def is_https(request: Request) -> bool:
    public_url = installation_of(request).settings.alerts.public_url or ""
    reached_publicly = f"{public_url}/".startswith(f"https://{request.headers.get('host')}/")
    return request.scope["scheme"] == "https" or reached_publicly


def _seed(request: Request) -> str | None:
    return request.cookies.get(SESSION_COOKIE) or request.cookies.get(VISITOR_COOKIE) or None


def _set(request: Request, response: Response, name: str, value: str, seconds: int | None) -> None:
    # Lax, so that a link in an alert opens signed in.
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=is_https(request))
