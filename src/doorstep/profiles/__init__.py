"""Portal profiles: how to read one portal, where the generic reader needs help."""

from doorstep.profiles.files import Profiles, load_profiles, read_profile
from doorstep.profiles.profile import Layout, Paging, Profile, Rule, Rules, SearchTemplate
from doorstep.profiles.searches import SearchUrl, search_urls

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
