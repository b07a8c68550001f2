"""Portal profiles: how to read one portal, where the generic reader needs help."""

from doorstep.sources.loading import Profiles, load_profiles, read_profile
from doorstep.sources.profile import Layout, Paging, Profile, Rule, Rules, SearchTemplate
from doorstep.sources.searches import SearchUrl, search_urls

__all__ = [
    "Layout",
    "Paging",
    "Profile",
    "Profiles",
    "Rule",
    "Rules",
    "SearchTemplate",
    "SearchUrl",
    "load_profiles",
    "read_profile",
    "search_urls",
]
