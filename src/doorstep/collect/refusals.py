"""Why a page gave nothing, and what the user can do about it."""

from doorstep.collect.landing import Fetched
from doorstep.net import Disallowed, FetchError

WAYS_IN = (
    "Other ways in: the portal's alert e-mails (`doorstep sources add imaps://...`), pages saved from your "
    "browser (`doorstep import`), or a feed or sitemap (`doorstep sources test` looks for one)."
)


def explain_refusal(fetched: Fetched) -> str:
    page = fetched.page
    if page.kind == "blocked":
        return f"the portal refused the request ({page.evidence}). Try a longer --delay, or later. {WAYS_IN}"
    if fetched.status >= 400:
        return f"the portal answered HTTP {fetched.status}"
    if page.kind == "gone":
        return f"the page is gone ({page.evidence}). Check the URL in a browser."
    return f"no listing could be read ({page.evidence})"


def explain_error(error: FetchError) -> str:
    if not isinstance(error, Disallowed):
        return str(error)
    return f"{error} {WAYS_IN}" if str(error).endswith(".") else f"{error}. {WAYS_IN}"
