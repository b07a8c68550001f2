"""Sites that share a platform's markup: which platform a page is on, and where its list gets its homes."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.template.profile_rules import Scope, first, roots
from doorstep.model import DataRequest
from doorstep.profiles import Profile, Profiles


def platform_of_list(document: Document, profiles: Profiles) -> Profile | None:
    """The platform whose cards the page has. Its marks are not enough, as any page may mention one."""
    platforms = [one for one in profiles.platforms() if _can_read(one, document)]
    for scope in _scopes(document, platforms) if _may_show_cards(document, platforms) else ():
        if any(roots(layout.root, scope) for layout in scope.profile.search):
            return scope.profile
    return None


def platform_request(document: Document, profiles: Profiles) -> DataRequest | None:
    """What a platform's script would ask for, to fill this page with homes."""
    for scope in _scopes(document, (one for one in profiles.platforms() if one.endpoint)):
        endpoint = scope.profile.endpoint
        if endpoint is None or not endpoint.page.search(urlsplit(document.url).path):
            continue
        if url := document.absolute(str(first(endpoint.find, scope) or endpoint.url)):
            return endpoint.request(url)
    return None


def _can_read(platform: Profile, document: Document) -> bool:
    """Whether a platform has rules for this kind of document, HTML or JSON.

    Each mark costs a pass over the page, so a page is not searched for those of JSON replies.
    """
    rules = (rule for layout in platform.search for rule in layout.root)
    return any(bool(rule.css or rule.script) == (document.data is None) for rule in rules)


def _may_show_cards(document: Document, platforms: list[Profile]) -> bool:
    """Whether the page has an element that any platform's cards may be.

    One walk of the tree rules out every platform, which is quicker than a pass for each mark.
    """
    selectors = [rule.css or "" for one in platforms for layout in one.search for rule in layout.root]
    return bool(selectors) and (not all(selectors) or bool(document.tree.css_first(",".join(selectors))))


def _scopes(document: Document, platforms: Iterable[Profile]) -> list[Scope]:
    return [
        Scope(document, profile, document.url, document.tree.root, document.data)
        for profile in platforms
        if any(mark in document.source for mark in profile.markup)
        and profile.listing_id(document.url) is None
    ]
