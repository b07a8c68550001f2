"""The `doorstep` command, noting in the home what each hold of the catalog's lock has cost."""

import json
import time
import zlib

import psutil
from sqlalchemy import event
from sqlalchemy.engine import Engine
from sqlalchemy.pool import Pool

from doorstep.cli.app import main
from doorstep.paths import installation_folder

HOLDS = "holds.jsonl"
CATALOG = zlib.crc32(b"catalog")


def clocks(backend):
    """CPU time is the holder's thread's and its server process's, so a busy machine does not stretch it."""
    return {"held": time.monotonic(), "held_cpu": time.thread_time() + sum(backend.cpu_times()[:2])}


def after_statement(connection, cursor, statement, parameters, context, many):
    if hold := connection.info.get("hold"):
        hold["statements"] += 1
    elif "pg_advisory_xact_lock" in statement and CATALOG in parameters.values():
        backend = psutil.Process(cursor.connection.info.backend_pid)
        connection.info["hold"] = {"backend": backend, "statements": 1, "since": clocks(backend)}


def after_transaction(raw, record):
    if hold := record.info.pop("hold", None):
        spent = {name: now - hold["since"][name] for name, now in clocks(hold["backend"]).items()}
        with (installation_folder() / HOLDS).open("a") as file:
            file.write(json.dumps(spent | {"holds": 1, "statements": hold["statements"]}) + "\n")


if __name__ == "__main__":
    event.listen(Engine, "after_cursor_execute", after_statement)
    event.listen(Pool, "checkin", after_transaction)
    main()
