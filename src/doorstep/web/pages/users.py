"""The accounts, as an admin manages them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.accounts.links import make_link
from doorstep.accounts.roles import Role
from doorstep.accounts.users import User, add_user, delete_user, get_user, list_users, set_role
from doorstep.web.pages.rendering import fragment, go_to, page
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheHome, home_of, site_url

router = APIRouter()


@router.get("/users")
async def users(request: Request, home: TheHome, caller: Admin) -> Response:
    return await page(request, "operate/users.html", users=await home.reading(list_users))


@router.post("/users")
async def invite(
    request: Request,
    home: TheHome,
    caller: Admin,
    email: Annotated[str, Form()],
    role: Annotated[Role, Form()],
) -> Response:
    user = await home.writing(add_user, email, role, home.now())
    secrets, everybody = await _password_link(request, user), await home.reading(list_users)
    return fragment(request, "operate/invited.html", secrets=secrets, users=everybody)


@router.post("/users/{user_id}/link")
async def reset_link(request: Request, home: TheHome, caller: Admin, user_id: Id) -> Response:
    user = await home.reading(get_user, user_id)
    return fragment(request, "secrets.html", secrets=await _password_link(request, user))


@router.post("/users/{user_id}/role")
async def change_role(
    request: Request, home: TheHome, caller: Admin, user_id: Id, role: Annotated[Role, Form()]
) -> Response:
    await home.writing(set_role, user_id, role, home.now())
    return go_to(request, "/users" if user_id != caller.user.id else "/", "Role changed.")


@router.post("/users/{user_id}/delete")
async def delete(request: Request, home: TheHome, caller: Admin, user_id: Id) -> Response:
    await home.writing(delete_user, user_id, home.now())
    return go_to(request, "/users", "Account deleted.")


async def _password_link(request: Request, user: User) -> dict[str, str]:
    home = home_of(request)
    path = await home.writing(make_link, "reset", user.id, home.now())
    return {
        f"Send this link to {user.name}. It sets their password, once, within a day.": site_url(request)
        + path
    }
