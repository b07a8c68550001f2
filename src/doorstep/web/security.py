"""Who may call a route. Every route needs a sign-in and counts against a limit, unless it is marked."""

import asyncio
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response, Security
from fastapi.security import HTTPBearer

from doorstep.accounts.callers import Caller, identify
from doorstep.accounts.users import Scope
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.model.errors import Forbidden, NotSignedIn
from doorstep.records.queries import get_document
from doorstep.web.cookies import SESSION_COOKIE, check_csrf
from doorstep.web.limits import Limiter, address_of
from doorstep.web.site import installation_of, is_for_programs

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_BEARER = HTTPBearer(auto_error=False, description="An API key, or the token that signing in returns.")


def _marker(name: str) -> Callable[[Endpoint], Endpoint]:
    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.__dict__[name] = True
        return endpoint

    return mark


public = _marker("public")
strictly_limited = _marker("strictly_limited")  # it checks a password or sends a message
unlimited = _marker("unlimited")
without_csrf = _marker("without_csrf")  # a secret in its URL is the proof


async def guard(request: Request) -> None:
    """Before every route: find the caller, and check the rate limit, the sign-in and the CSRF token."""
    marks = request.scope["endpoint"].__dict__
    if "unlimited" in marks and "public" in marks:
        return
    caller = request.state.caller = await find_caller(request)
    _count(request, caller, strictly="strictly_limited" in marks)
    if caller is None and "public" not in marks:
        raise NotSignedIn("Sign in, or send an API key as a Bearer token.")
    if caller and caller.key and not is_for_programs(request):
        raise Forbidden("An API key is for the API. Sign in to use the dashboard.")
    # A browser sends cookies by itself, but never a Bearer header. The API sets no cookies.
    forgeable = await _BEARER(request) is None if caller else not is_for_programs(request)
    if forgeable and request.method not in _SAFE_METHODS and "without_csrf" not in marks:
        await check_csrf(request)
    await _refuse_nul(request)


async def find_caller(request: Request) -> Caller | None:
    installation, bearer = installation_of(request), await _BEARER(request)
    token = bearer.credentials if bearer else request.cookies.get(SESSION_COOKIE)
    return await installation.reading(identify, token, installation.now()) if token else None


def caller_of(request: Request) -> Caller | None:
    """The caller that the guard found. None for a stranger, or where no route matched and it never ran."""
    return getattr(request.state, "caller", None)


def needs(*scopes: Scope) -> Any:
    """A dependency that gives the caller, who must hold one of the scopes."""

    async def check(request: Request, _for_openapi: Annotated[object, Depends(_BEARER)]) -> Caller:
        if (caller := caller_of(request)) is None:
            raise NotSignedIn("Sign in first.")
        if not any(map(caller.may, scopes)):
            caller.require(scopes[0])
        return caller

    return Security(check, scopes=scopes)


def limit_strictly(request: Request) -> None:
    """Count this request against the strict limit, where `strictly_limited` applies only sometimes."""
    _count(request, None, strictly=True)


def _count(request: Request, caller: Caller | None, *, strictly: bool) -> None:
    limiter: Limiter = request.app.state.limiter
    if strictly:
        limiter.spend("sign_in", address_of(request))
    elif caller:
        limiter.spend("signed_in", str(caller.user.id))
    else:
        limiter.spend("anonymous", address_of(request))


async def _refuse_nul(request: Request) -> None:
    """Refuse a NUL character in the path, the query or a form, as PostgreSQL can't hold one."""
    texts = [request.scope["path"], *(value for _, value in request.query_params.multi_items())]
    if not is_for_programs(request):
        texts += [value for _, value in (await request.form()).multi_items() if isinstance(value, str)]
    if any("\0" in text for text in texts):
        raise UsageError("Text can't hold a NUL character.")


SignedIn = Annotated[Caller, needs("account")]  # a person, not a key
Reader = Annotated[Caller, needs("read")]
Writer = Annotated[Caller, needs("write")]
Reviewer = Annotated[Caller, needs("review")]
Admin = Annotated[Caller, needs("admin")]


async def _sees_owners(request: Request) -> bool:
    caller = caller_of(request)
    return (
        caller is not None and caller.user.role in installation_of(request).settings.records.owner_details_for
    )


SeesOwners = Annotated[bool, Depends(_sees_owners)]


def _needs_owners(owners: SeesOwners) -> None:
    if not owners:
        raise Forbidden("The do-not-mail list is for roles that may see owners' details.")


mailing_role = Depends(_needs_owners)


async def download_document(installation: Installation, document_id: int, *, owners: bool) -> Response:
    """Send a stored document, always as a download: a county's HTML must never run as this site."""
    if not owners:
        raise Forbidden("Documents name owners, and your role may not see owners' details.")
    document = await installation.reading(get_document, document_id)
    content = await asyncio.to_thread(installation.raw.get, document["hash"])
    name = re.sub(r"[^\w.-]+", "_", document["url"].partition("?")[0].rpartition("/")[2], flags=re.ASCII)[
        -100:
    ]
    if name.lower().endswith(".shp"):
        name += ".zip"
    headers = {"Content-Disposition": f'attachment; filename="{name or "document"}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)
