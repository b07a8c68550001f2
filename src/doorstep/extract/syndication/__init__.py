"""XML that portals offer willingly: RSS, Atom, sitemaps, and Kyero or Trovit listing files."""

from doorstep.extract.syndication.adverts import read_adverts
from doorstep.extract.syndication.items import read_items
from doorstep.extract.syndication.sitemaps import Entry, Sitemap, read_sitemap
from doorstep.extract.syndication.tree import is_xml_feed, parse_xml
from doorstep.model import Hints, Page
from doorstep.sources import Profiles

__all__ = ["Entry", "Sitemap", "is_xml_feed", "read_xml"]


def read_xml(content: bytes, url: str, hints: Hints, profiles: Profiles | None) -> Page:
    """For content that `is_xml_feed`. The caller gives the listings their identities."""
    root = parse_xml(content)
    if root.tag in ("urlset", "sitemapindex"):
        return read_sitemap(root, url, profiles)
    if root.tag in ("rss", "feed", "rdf"):
        return read_items(root, url, hints, profiles)
    return read_adverts(root, url, hints, profiles)
