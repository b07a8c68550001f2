"""The simulated portals. Each has its own markup, and its own way of saying that an advert has ended."""

from doorstep.demo.portals import canalside, gablestone, keyring
from doorstep.demo.portals.frame import Portal

PORTALS: dict[str, Portal] = {
    each.name: each for each in (canalside.PORTAL, keyring.PORTAL, gablestone.PORTAL)
}
