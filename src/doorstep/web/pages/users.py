"""The accounts, as an admin manages them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.accounts.links import password_link
from doorstep.accounts.roles import preview_role, set_role
from doorstep.accounts.users import Role, User, add_user, delete_user, get_user, list_users
from doorstep.web.pages.render import fragment, go_to, page
from doorstep.web.security import Admin
from doorstep.web.site import Id, Text, TheInstallation, installation_of, site_url

router = APIRouter()


@router.get("/users")
async def users(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    return await page(request, "operate/users.html", users=await installation.reading(list_users))


@router.post("/users")
async def invite(
    request: Request, installation: TheInstallation, caller: Admin, email: Text, role: Annotated[Role, Form()]
) -> Response:
    user = await installation.writing(add_user, email, role, installation.now())
    secrets, everybody = await _password_link(request, caller, user), await installation.reading(list_users)
    return fragment(request, "operate/invited.html", secrets=secrets, users=everybody)


@router.post("/users/{user_id}/link")
async def reset_link(request: Request, installation: TheInstallation, caller: Admin, user_id: Id) -> Response:
    user = await installation.reading(get_user, user_id)
    return fragment(request, "secrets.html", secrets=await _password_link(request, caller, user))


@router.get("/users/{user_id}/role")
async def confirm_role(
    request: Request, installation: TheInstallation, caller: Admin, user_id: Id, role: Role | None = None
) -> Response:
    role = role or (await installation.reading(get_user, user_id)).role
    change = await installation.reading(preview_role, user_id, role)
    return await page(request, "operate/role.html", change=change)


@router.post("/users/{user_id}/role")
async def change_role(
    request: Request, installation: TheInstallation, caller: Admin, user_id: Id, role: Annotated[Role, Form()]
) -> Response:
    await installation.writing(set_role, user_id, role, installation.now())
    return go_to(request, "/users" if user_id != caller.user.id else "/", "Role changed.")


@router.post("/users/{user_id}/delete")
async def delete(request: Request, installation: TheInstallation, caller: Admin, user_id: Id) -> Response:
    await installation.writing(delete_user, user_id, installation.now())
    return go_to(request, "/users", "Account deleted.")


async def _password_link(request: Request, caller: Admin, user: User) -> dict[str, str]:
    installation = installation_of(request)
    path = await installation.writing(password_link, caller.user.id, user.id, installation.now())
    return {
        f"Send this link to {user.name}. It sets their password, once, within a day.": site_url(request)
        + path
    }
