"""Following redirects one hop at a time, so that every layer below sees each hop."""

from dataclasses import replace

from doorstep.net.errors import Refused
from doorstep.net.messages import Fetch, Request, Response
from doorstep.net.urls import host_name, read_url

MAX_REDIRECTS = 10
# A validator is about one URL: sent on, it could make a removed listing's search page "not modified".
_FOR_ONE_URL = ("if-none-match", "if-modified-since")
_FOR_ONE_ORIGIN = ("authorization", "cookie")


class TooManyRedirects(Refused):
    pass


async def follow(request: Request, fetch: Fetch) -> Response:
    passed: list[str] = []
    while len(passed) <= MAX_REDIRECTS:
        response = await fetch(request)
        if not is_redirect(response):
            return replace(response, redirects=tuple(passed)) if passed else response
        passed.append(response.url)
        request = _next_hop(request, response)
    raise TooManyRedirects(f"{host_name(request.url)} redirected more than {MAX_REDIRECTS} times.")


def is_redirect(response: Response) -> bool:
    return response.status in (301, 302, 303, 307, 308) and bool(response.headers.get("Location"))


def _next_hop(request: Request, response: Response) -> Request:
    url = read_url(response.headers["Location"], base=request.url)
    dropped = _FOR_ONE_URL + (() if url.origin() == request.url.origin() else _FOR_ONE_ORIGIN)
    headers = {name: value for name, value in request.headers.items() if name.lower() not in dropped}
    if response.status < 307 and request.method != "HEAD":
        return replace(request, url=url, headers=headers, method="GET", body=None)
    return replace(request, url=url, headers=headers)
