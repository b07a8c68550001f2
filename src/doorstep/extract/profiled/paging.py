"""The next page of a search, with the user's filters still on it."""

from urllib.parse import unquote_plus, urljoin, urlsplit

from doorstep.sources import Paging


def linked_page(url: str, link: str) -> str | None:
    """A pager's link, with any of the search's own parameters that the portal left off it."""
    try:
        current, target = urlsplit(url), urlsplit(urljoin(url, link))
    except ValueError:
        return None
    if target.scheme not in ("http", "https") or _site(target.hostname) != _site(current.hostname):
        return None
    pairs = _pairs(target.query)
    named = set(map(_name, pairs))
    dropped = [pair for pair in _pairs(current.query) if _name(pair) not in named]
    following = target._replace(query="&".join(dropped + pairs), fragment="")
    is_this_page = following.path == current.path and {*dropped, *pairs} == set(_pairs(current.query))
    return None if is_this_page else following.geturl()


def numbered_page(url: str, paging: Paging, *, cards: int, total: int | None) -> str | None:
    """With neither a total nor a page size, only an empty page ends the search."""
    parts = urlsplit(url)
    pairs = _pairs(parts.query)
    stated = next((pair.partition("=")[2] for pair in pairs if _name(pair) == paging.parameter), "")
    number = int(stated) if stated.isdecimal() and len(stated) < 9 else paging.first
    if total is not None:
        # Without a page size, a short last page costs one more request; none is ever skipped.
        if (number - paging.first + 1) * (paging.size or cards) >= total:
            return None
    elif paging.size and cards < paging.size:
        return None
    filters = [pair for pair in pairs if _name(pair) != paging.parameter]
    return parts._replace(
        query="&".join([*filters, f"{paging.parameter}={number + 1}"]), fragment=""
    ).geturl()


def _pairs(query: str) -> list[str]:
    """Left encoded as they are, since portals are particular about that."""
    return [pair for pair in query.split("&") if pair]


def _name(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])


def _site(host: str | None) -> str:
    return (host or "").removeprefix("www.")
