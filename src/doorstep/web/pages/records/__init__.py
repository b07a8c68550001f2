"""Public records: loading them, and looking at parcels and documents."""

from fastapi import APIRouter

from doorstep.web.pages.records import loads, parcels

router = APIRouter()
router.include_router(loads.router)
router.include_router(parcels.router)
