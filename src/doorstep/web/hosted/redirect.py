"""From one of our forms to another site."""

from fastapi import Request, Response

from doorstep.web.pages.render import fragment, from_htmx, go_to


def leave_for(request: Request, service: str, url: str) -> Response:
    """Our `form-action` policy stops a form's redirect to another site, so a page in between does it."""
    if from_htmx(request):
        return go_to(request, url)
    response = fragment(request, "hosted/leaving.html", service=service, address=url)
    response.headers["Refresh"] = f"0; url={url}"
    return response
