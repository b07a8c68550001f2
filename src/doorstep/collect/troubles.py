"""Why a source gives nothing: each cause, what probably lies behind it, and what to do next.

A run stores its cause and what it saw, and no advice. Pages, messages and the terminal each word that.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from doorstep.model.remedies import Medium, Remedy
from doorstep.net import Challenged, Disallowed, FetchError, Paused, Unreachable

Cause = Literal[
    "refused",
    "forbidden",
    "filter_forbidden",
    "resting",
    "down",
    "offline",
    "moved",
    "unreadable",
    "fewer",
    "redesigned",
    "sign_in",
    "mail_down",
    "no_records",
    "records_refused",
    "stalled",
]


class Diagnosis(NamedTuple):
    likely: str
    steps: tuple[Remedy, ...]


WAIT = Remedy(
    "Doorstep tries again by itself.", "Try again later; what is on the schedule is retried by itself."
)
SELDOM = Remedy(
    "Doorstep tries again by itself, at longer intervals.",
    "What is on the schedule is tried again by itself, at longer intervals.",
)
ALLOWED_URL = Remedy(
    "Follow the address that it allows, and give the price to your search: Doorstep filters by itself.",
    "Use the URL that it allows, and give the price as --max-price: Doorstep filters by itself.",
    link=("Follow a portal", "/start"),
)
AGENTS = Remedy(
    "Its homes come from agents and landlords, whose own sites rarely refuse: follow those of your city.",
    "Its homes come from agents and landlords, whose own sites rarely refuse: "
    "`doorstep watch --city NAME` follows those.",
    link=("Follow a city", "/cities"),
)
ALERT_MAIL = Remedy(
    "Save the search on the portal, and have Doorstep read its alert e-mails.",
    "Save the search on the portal, and have Doorstep read its alert e-mails "
    "(`doorstep sources add imaps://...`).",
)
SAVED_PAGES = Remedy(
    "Pages that you save from your browser can be imported.",
    "Pages that you save from your browser can be imported (`doorstep import`).",
    link=("Import saved pages", "/import"),
)
OTHER_WAYS_IN = Remedy(
    "Other ways in are the portal's alert e-mails, pages saved from your browser, or a feed or sitemap.",
    "Other ways in: the portal's alert e-mails (`doorstep sources add imaps://...`), pages saved from your "
    "browser (`doorstep import`), or a feed or sitemap (`doorstep sources test` looks for one).",
    link=("Import saved pages", "/import"),
)
LOOK = Remedy("Open its address in a browser, to see what it shows.")
FOLLOW_ANEW = Remedy(
    "If the search has moved, follow its new address.",
    "If the search has moved, give `doorstep watch` or `doorstep sources add` its new URL.",
    link=("Follow a portal", "/start"),
)
PROFILE = Remedy(
    "If it looks right there, a newer Doorstep or a profile of your own may read it.",
    "`doorstep sources test URL` shows what is read, and its --write-profile starts a profile.",
)
CONNECTION = Remedy("Check this machine's connection, and that the address is spelt rightly.")
PASSWORD = Remedy(
    "Add the mailbox again, with the right password and folder.",
    "Give the right password and folder to `doorstep sources add imaps://...`.",
    link=("Add a mailbox", "/sources/mailboxes/new"),
)
ADD_RECORDS_ANEW = Remedy("Add the source again, with the address that leads to them.")
DOWNLOAD = Remedy(
    "If it lasts, download the files in your browser, and load those.",
    "If it lasts, download the files in your browser, and give them to `doorstep records add` or `roll`.",
)
KEEP_RUNNING = Remedy(
    "Check that Doorstep and its workers are running.",
    "Keep `doorstep serve` or `doorstep watch` running, or start `doorstep run` hourly.",
)

DIAGNOSES: dict[Cause, Diagnosis] = {
    "refused": Diagnosis("The site is turning automatic visitors away.", (OTHER_WAYS_IN, SELDOM)),
    "forbidden": Diagnosis("The site's robots.txt asks programs not to read this.", (OTHER_WAYS_IN,)),
    "filter_forbidden": Diagnosis(
        "The site's robots.txt forbids only the price or the order in this address.", (ALLOWED_URL,)
    ),
    "resting": Diagnosis("The site asked for a rest, or kept failing, so it is being left alone.", (WAIT,)),
    "down": Diagnosis("The site is probably down or overloaded.", (WAIT, LOOK)),
    "offline": Diagnosis("This machine is probably offline.", (CONNECTION, WAIT)),
    "moved": Diagnosis("The page has probably moved or been taken down.", (LOOK, FOLLOW_ANEW)),
    "unreadable": Diagnosis("The site answers, but with nothing that Doorstep can read.", (LOOK, PROFILE)),
    "fewer": Diagnosis(
        "Far fewer adverts show than usual: the site may be having a bad day, or the search has changed.",
        (WAIT, LOOK, FOLLOW_ANEW),
    ),
    "redesigned": Diagnosis(
        "The site has probably changed its layout, so filters may miss homes or let wrong ones through.",
        (LOOK, PROFILE),
    ),
    "sign_in": Diagnosis("The mail server does not let Doorstep read the mailbox.", (PASSWORD,)),
    "mail_down": Diagnosis("The mail server is probably down.", (WAIT,)),
    "no_records": Diagnosis("The county's site has probably moved its records.", (LOOK, ADD_RECORDS_ANEW)),
    "records_refused": Diagnosis("The county's site is turning automatic visitors away.", (WAIT, DOWNLOAD)),
    "stalled": Diagnosis("It is overdue, and nothing is reading it.", (KEEP_RUNNING,)),
}
# The sources that are reported to refuse crawlers, each with its ways in, best first.
WAYS_IN: dict[str, tuple[Remedy, ...]] = {
    **dict.fromkeys(("pararius", "huurwoningen", "funda"), (AGENTS, ALERT_MAIL, SAVED_PAGES)),
    **dict.fromkeys(
        ("bayut", "propertyfinder", "immobilienscout24.de", "immowelt.de"), (ALERT_MAIL, AGENTS, SAVED_PAGES)
    ),
}
# For a run that names no cause.
_USUAL: dict[str, Cause] = {
    "blocked": "refused",
    "unhealthy": "redesigned",
    "offline": "offline",
    "stalled": "stalled",
}


@dataclass(frozen=True)
class Trouble:
    state: str  # blocked, unhealthy, failing, failed, offline or stalled
    cause: Cause
    detail: str | None = None  # what the run saw
    source: str | None = None

    @classmethod
    def of(
        cls, state: str, cause: Cause | None = None, seen: str | None = None, source: str | None = None
    ) -> "Trouble":
        detail = seen and f"In detail: {seen.removesuffix('.')}."
        return cls(state, cause or _USUAL.get(state, "down"), detail, source)

    @property
    def steps(self) -> tuple[Remedy, ...]:
        own = WAYS_IN.get(self.source or "") if self.cause in ("refused", "forbidden") else None
        return own or DIAGNOSES[self.cause].steps

    @property
    def likely(self) -> str:
        return DIAGNOSES[self.cause].likely

    @property
    def links(self) -> list[tuple[str, str]]:
        return [step.link for step in self.steps if step.link]

    def advice(self, medium: Medium) -> list[str]:
        return [step.worded(medium) for step in self.steps]

    def explained(self, medium: Medium) -> str:
        return " ".join([self.likely, *self.advice(medium)])


def cause_of_error(error: FetchError) -> Cause:
    if isinstance(error, Challenged):
        return "refused"
    if isinstance(error, Disallowed):
        return "filter_forbidden" if error.allowed_url else "forbidden"
    if isinstance(error, Unreachable):
        return "offline" if error.offline else "down"
    return "resting" if isinstance(error, Paused) else "unreadable"


def explain_error(error: FetchError) -> str:
    allowed_url = error.allowed_url if isinstance(error, Disallowed) else None
    return f"{error} but allows {allowed_url} instead" if allowed_url else str(error)


def cause_of_answer(status: int, page_kind: str | None = None) -> Cause:
    """Why an answer gave no listings, from its status and its kind of page."""
    if page_kind == "blocked" or status in (401, 403, 407, 429, 451):
        return "refused"
    if page_kind == "gone" or status in (404, 410):
        return "moved"
    return "down" if status >= 500 else "unreadable"
