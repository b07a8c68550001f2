"""A city's own sites: which have homes, why the others don't, and adding or dropping any."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import PlainTextResponse
from sqlalchemy import Connection

from doorstep.collect.city.addresses import Lead, read_site_list
from doorstep.collect.city.cities import KnownCity, find_cities, get_city
from doorstep.collect.city.directories import answers_for, credits_for
from doorstep.collect.city.sites import Site, site_with_id, sites_of
from doorstep.jobs.discovery import add_own_sites, is_gathering, shared_list, start_discovery
from doorstep.jobs.sources import drop_site
from doorstep.model.errors import NotFound
from doorstep.normalise.display import counted
from doorstep.web.pages.formats import country_names
from doorstep.web.pages.render import fragment, go_to, page, url
from doorstep.web.security import Admin, strictly_limited
from doorstep.web.site import Id, TheCollector, TheInstallation

router = APIRouter()


@router.get("/cities")
async def cities(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    found = await installation.reading(
        lambda connection: [(city, sites_of(connection, city)) for city in find_cities(connection)]
    )
    return await page(request, "start/cities.html", cities=found, countries=country_names())


@router.get("/cities/{city_id}")
async def one_city(
    request: Request, installation: TheInstallation, caller: Admin, city_id: Id, first_run: bool = False
) -> Response:
    standing = await installation.reading(_standing, city_id, first_run)
    return await page(request, "start/city.html", **standing)


@router.get("/cities/{city_id}/sites")
async def progress(
    request: Request, installation: TheInstallation, caller: Admin, city_id: Id, first_run: bool = False
) -> Response:
    standing = await installation.reading(_standing, city_id, first_run)
    return fragment(request, "start/city_sites.html", **standing)


@router.get("/cities/{city_id}/export")
async def export(installation: TheInstallation, caller: Admin, city_id: Id) -> Response:
    text = await installation.reading(shared_list, await installation.reading(get_city, city_id))
    return PlainTextResponse(text, headers={"Content-Disposition": 'attachment; filename="sites.txt"'})


@router.post("/cities/{city_id}/sites")
async def add(
    request: Request,
    collector: TheCollector,
    caller: Admin,
    city_id: Id,
    sites: Annotated[str, Form()],
    first_run: bool = False,
) -> Response:
    city, listed = await collector.installation.reading(get_city, city_id), read_site_list(sites)
    await collector.installation.writing(add_own_sites, collector, city, listed.leads)
    said = f"Added {counted(len(listed.leads), 'site')}."
    if listed.passed_over:
        said += (
            f" No address was found on {counted(len(listed.passed_over), 'line')}: {listed.passed_over[0]}"
        )
    return _back(request, city.id, first_run, said)


@router.post("/cities/{city_id}/again")
@strictly_limited
async def look_again(
    request: Request, collector: TheCollector, caller: Admin, city_id: Id, first_run: bool = False
) -> Response:
    city = await collector.installation.reading(get_city, city_id)
    await collector.installation.writing(start_discovery, collector, city, again=True)
    return _back(request, city.id, first_run, "Looking again.")


@router.post("/cities/sites/{site_id}/drop")
async def drop(
    request: Request, installation: TheInstallation, caller: Admin, site_id: Id, first_run: bool = False
) -> Response:
    site, _ = await installation.reading(_site, site_id)
    await installation.writing(drop_site, site, installation.now())
    return _back(request, site.city_id, first_run, f"Dropped {site.host}. Its homes and their history stay.")


@router.post("/cities/sites/{site_id}/try")
async def try_again(
    request: Request, collector: TheCollector, caller: Admin, site_id: Id, first_run: bool = False
) -> Response:
    site, city = await collector.installation.reading(_site, site_id)
    await collector.installation.writing(add_own_sites, collector, city, [Lead(site.url)])
    return _back(request, city.id, first_run, f"Trying {site.host}.")


def _back(request: Request, city_id: int, first_run: bool, message: str) -> Response:
    return go_to(request, url(f"/cities/{city_id}", first_run=1 if first_run else None), message)


def _site(connection: Connection, site_id: int) -> tuple[Site, KnownCity]:
    if (site := site_with_id(connection, site_id)) is None:
        raise NotFound(f"There is no site {site_id}.")
    return site, get_city(connection, site.city_id)


def _standing(connection: Connection, city_id: int, first_run: bool) -> dict[str, Any]:
    city = get_city(connection, city_id)
    sites = sites_of(connection, city)
    return {
        "city": city,
        "sites": sites,
        "answers": answers_for(connection, city),
        "credits": credits_for(origin for site in sites for origin in site.origins),
        "is_gathering": is_gathering(connection, city),
        "first_run": 1 if first_run else None,
    }
