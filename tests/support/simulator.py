"""The simulated portals, for tests that block. An asynchronous test can use `async with Simulator()`."""

from doorstep.demo.server import Simulator
from tests.support.threads import in_thread


def simulator_in_thread(**options):
    """`with simulator_in_thread(size=0) as portals: portals.add("canalside", price=1500)`"""
    return in_thread(Simulator(**options))
