"""The dashboard's menu. To add a page, add it here."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection

from doorstep.accounts.callers import Caller
from doorstep.accounts.users import Scope
from doorstep.alerts.destinations import failing_destinations
from doorstep.collect.health import count_troubled_sources
from doorstep.match.review import review_count
from doorstep.records.queries import WAITING, count_states
from doorstep.settings.sections import HostingSettings
from doorstep.submissions.stored import count_held


class Section(NamedTuple):
    label: str
    icon: str
    tabs: dict[str, str]  # path -> label. The menu leads to the first.
    needs: Scope = "read"
    group: Literal["looking", "managing", "own"] = "looking"

    @property
    def path(self) -> str:
        return next(iter(self.tabs))

    def first_waiting(self, counts: dict[str, int]) -> str | None:
        return next((tab for tab in self.tabs if counts.get(tab)), None)

    def tab_of(self, path: str) -> str | None:
        """The tab that a page is, or lies under."""
        path = _UNDER.get(path.split("/")[1], path)
        return next((tab for tab in self.tabs if f"{path}/".startswith(f"{tab}/")), None)


# Pages that have no tab, and whose address doesn't begin with one.
_UNDER = {"do-not-mail": "/lists", "documents": "/parcels", "save": "/import"}

# The first three are also the bar at the foot of a phone's screen.
SECTIONS = (
    Section("Homes", "house", {"/homes": "Homes"}),
    Section("Market", "chart-line", {"/market": "Market"}),
    Section(
        "Alerts",
        "bell",
        {"/searches": "Searches", "/destinations": "Destinations", "/deliveries": "Deliveries"},
    ),
    Section("Applications", "key-round", {"/applications": "Homes", "/letter": "Your letter"}),
    Section("Commutes", "route", {"/commutes": "Commutes"}),
    Section("Lists", "list-checks", {"/lists": "Lists", "/parcels": "Parcels"}),
    Section(
        "Review",
        "git-compare-arrows",
        {
            "/review": "Duplicates",
            "/submissions": "Submissions",
            "/signals": "Public records",
            "/decisions": "Decisions",
        },
        "review",
        "managing",
    ),
    Section(
        "Sources",
        "globe",
        {
            "/sources": "Overview",
            "/cities": "Cities",
            "/start": "Follow a portal",
            "/import": "Import a file",
            "/records": "County records",
        },
        "admin",
        "managing",
    ),
    Section(
        "Health",
        "activity",
        {"/health": "Overview", "/runs": "Runs", "/rejects": "Rejects"},
        "admin",
        "managing",
    ),
)
ACCOUNT = Section(
    "Account", "user", {"/account": "Account", "/extension": "Extension", "/docs": "API"}, group="own"
)
TROUBLE_TABS = ("/destinations", "/sources")  # where a count is of things that fail


def sections_for(caller: Caller | None, hosting: HostingSettings) -> list[Section]:
    messages = {"/messages": "Messages"} if hosting.landing else {}
    offered = [*SECTIONS, Section("Users", "users", {"/users": "Users"} | messages, "admin", "managing")]
    if hosting.charges:
        offered.append(Section("Plan", "credit-card", {"/billing": "Plan"}, group="own"))
    offered.append(ACCOUNT)
    return [section for section in offered if caller and caller.may(section.needs)]


def needing_attention(connection: Connection, caller: Caller) -> dict[str, int]:
    """How many things wait for this user, by the path of the tab where they do."""
    counts = {"/destinations": len(failing_destinations(connection, caller.user.id))}
    if caller.may("review"):
        counts |= {"/review": review_count(connection), "/submissions": count_held(connection)}
        counts["/signals"] = sum(count_states(connection, WAITING).values())
    if caller.may("admin"):
        counts["/sources"] = count_troubled_sources(connection)
    return counts
