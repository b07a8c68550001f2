"""What a user can get out of a home: its exports, and the API's answers."""

import json
from io import BytesIO

from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import write_table
from tests.support.api import answer, every_item

DATASETS = ("listings", "properties", "events", "rejects", "duplicates", "signals", "runs")
LISTS = ("users", "keys", "searches", "destinations", "deliveries", "marked", "feeds", "lists", "submissions")


def exports(installation):
    found = {}
    for name in DATASETS:
        with open_dataset(installation, name, flat=False) as table, BytesIO() as file:
            write_table(table, "jsonl", file)
            found[name] = [json.loads(line) for line in file.getvalue().splitlines()]
    return found


async def answers(admin, *later_lists):
    found = {path: await every_item(admin, path) for path in (*LISTS, *later_lists)}
    found["list rows"] = await every_item(admin, "lists/1/rows")
    found["note"] = answer(await admin.get(f"properties/{found['marked'][0]['id']}/mark"))
    found["webhook's secret"] = answer(await admin.get("destinations/1/secret"))
    for name, query in {"by word": {"q": "dakterras"}, "by alias": {"places": "De Molens"}}.items():
        found[name] = [one["external_id"] for one in await every_item(admin, "listings", **query)]
    return found
