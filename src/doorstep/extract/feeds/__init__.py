"""XML that portals offer willingly: RSS, Atom, sitemaps, and Kyero or Trovit listing files."""

from doorstep.extract.feeds.agency_files import read_agency_file
from doorstep.extract.feeds.rss import read_items
from doorstep.extract.feeds.sitemaps import Entry, Sitemap, read_sitemap
from doorstep.extract.feeds.tree import is_xml_feed, parse_xml
from doorstep.model import Hints, Page
from doorstep.profiles import Profiles

__all__ = ["Entry", "Sitemap", "is_xml_feed", "read_xml"]


def read_xml(content: bytes, url: str, hints: Hints, profiles: Profiles | None) -> Page:
    """Read a sitemap, a feed or an agency's file, once `is_xml_feed`. The caller gives the listings ids."""
    root = parse_xml(content)
    if root.tag in ("urlset", "sitemapindex"):
        return read_sitemap(root, url, profiles)
    if root.tag in ("rss", "feed", "rdf"):
        return read_items(root, url, hints, profiles)
    return read_agency_file(root, url, hints, profiles)
