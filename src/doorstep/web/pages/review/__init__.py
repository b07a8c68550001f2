"""What waits for a reviewer, a tab for each queue, and the list of what has been decided."""

from fastapi import APIRouter

from doorstep.web.pages.review import decisions, duplicates, signals, submissions

router = APIRouter()
for _tab in (duplicates, submissions, signals, decisions):
    router.include_router(_tab.router)
