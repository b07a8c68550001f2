"""The process that `test_faults` kills: it sends until nothing is pending, and skips over idle time."""

import asyncio
import sys
from datetime import timedelta

from doorstep.alerts import sender
from doorstep.installation import open_installation, system_time
from doorstep.net import open_client
from doorstep.store.schema.alerts import deliveries
from tests.support.alerting import run_due, sending_stages
from tests.support.listings import rows


async def main(days_later):
    sender.LATE = timedelta.max  # days go by here, and each alert must still go on its own
    ahead = timedelta(days=days_later)
    with open_installation(clock=lambda: system_time() + ahead) as installation:
        async with open_client(installation) as client:
            while rows(installation, deliveries, deliveries.c.status == "pending"):
                await run_due(installation, sending_stages(installation, client))
                await asyncio.sleep(0.2)
                ahead += timedelta(seconds=20)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
