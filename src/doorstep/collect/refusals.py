"""Why a page gave nothing, and what the user can do about it."""

from doorstep.collect.landing import Fetched


def explain_refusal(fetched: Fetched) -> str:
    page = fetched.page
    if page.kind == "blocked":
        return f"the portal refused the request ({page.evidence}). Try a longer --delay, or later."
    if fetched.status >= 400:
        return f"the portal answered HTTP {fetched.status}"
    if page.kind == "gone":
        return f"the page is gone ({page.evidence}). Check the URL in a browser."
    return f"no listing could be read ({page.evidence})"
