"""One error format, RFC 9457's. The pages may render it as HTML instead."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from doorstep.channels.contract import NotSent, SlowDown
from doorstep.model import DoorstepError, UsageError
from doorstep.model.errors import Conflict, Forbidden, NotFound, NotSignedIn
from doorstep.model.remedies import Medium
from doorstep.net.errors import FetchError, Paused
from doorstep.store.database import DatabaseUnavailable
from doorstep.web.site import is_for_programs

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
MOST_FIELDS = 20
# The first that fits counts. Any other DoorstepError is another service's failure, such as a webhook's.
_STATUSES = {
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    UsageError: 422,
    DatabaseUnavailable: 503,
    DoorstepError: 424,
}
# What a page says to do, where a refusal is one sentence with no remedy of its own. The first that fits.
_USUAL_REMEDIES: dict[type[DoorstepError], str] = {
    NotFound: "It may have been removed: go back, and reload the page.",
    Forbidden: "If you need that, ask an admin.",
    Conflict: "Reload the page to see how things stand.",
    Paused: "Try again after that.",
    FetchError: "Check the address, or try again later.",
    SlowDown: "Try again in a few minutes.",
    NotSent: "Check its address, or send a test again later.",
}


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    status: int
    title: str
    detail: str
    errors: list[FieldError] = []


def handle_errors(app: FastAPI) -> None:
    app.state.render_error = None
    for kind in (DoorstepError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, answer_error)


def render_errors_with(app: FastAPI, render: Callable[[Request, Problem], Awaitable[Response]]) -> None:
    """Have `render` answer errors on every path but the API's. It may redirect, as from a 401 to sign-in."""
    app.state.render_error = render


async def answer_error(request: Request, error: Exception) -> Response:
    render = request.app.state.render_error
    if render and not is_for_programs(request):
        response: Response = await render(request, problem_of(error, "page"))
    else:
        response = problem_response(problem_of(error))
    headers: Mapping[str, str] = getattr(error, "headers", None) or {}
    response.headers.update(headers)
    return response


def problem_response(problem: Problem) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if problem.status == 401 else None
    return JSONResponse(problem.model_dump(), problem.status, headers, MEDIA_TYPE)


def problem_of(error: Exception, medium: Medium = "message") -> Problem:
    if isinstance(error, HTTPException):
        return new_problem(error.status_code, error.detail)
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes) and error.body:
        return new_problem(422, "Send the body as JSON, with the header 'Content-Type: application/json'.")
    if isinstance(error, RequestValidationError):
        # Only the place and the complaint: the value itself may be a password.
        errors = [
            FieldError(field=_sendable(".".join(map(str, one["loc"]))), message=_sendable(one["msg"]))
            for one in error.errors()[:MOST_FIELDS]
        ]
        problem = new_problem(422, f"{errors[0].field}: {errors[0].message}")
        return problem.model_copy(update={"errors": errors})
    if isinstance(error, DatabaseUnavailable):
        log.warning("%s", error)  # it names the database's host, which is the operator's business
        return new_problem(503, "The database is not available. Try again shortly.")
    if isinstance(error, DoorstepError):
        status = next(n for kind, n in _STATUSES.items() if isinstance(error, kind))
        return new_problem(status, on_a_page(error) if medium == "page" else str(error))
    log.error("A request failed.", exc_info=error)
    return new_problem(500, "Something went wrong on the server. Try again, or ask an admin to read its log.")


def on_a_page(error: DoorstepError) -> str:
    """An error in words for a page: the cause, and what to do next."""
    words = error.worded("page")
    usual = next((remedy for kind, remedy in _USUAL_REMEDIES.items() if isinstance(error, kind)), None)
    return f"{words.removesuffix('.')}. {usual}" if usual and ". " not in words else words


def new_problem(status: int, detail: str) -> Problem:
    return Problem(status=status, title=HTTPStatus(status).phrase, detail=_sendable(detail))


def _sendable(text: str) -> str:
    return text[:1000].encode(errors="replace").decode()
