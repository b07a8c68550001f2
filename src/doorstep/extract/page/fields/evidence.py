"""Why a value is believed: the kind of evidence, the place in it, and the features that give it weight."""

from dataclasses import dataclass
from enum import StrEnum

from doorstep.extract.page.weights import WEIGHTS


class Origin(StrEnum):
    """Kinds of evidence that are independent of each other. The values are for people to read."""

    TEXT = "text"
    LABEL = "label"
    ICON = "icon"
    BADGE = "badge"
    COLUMN = "column"
    TITLE = "title"
    DESCRIPTION = "description"
    IMAGES = "images"
    BREADCRUMBS = "breadcrumbs"
    MAP = "map"
    URL = "URL"
    META = "meta"
    JSON_LD = "JSON-LD"
    MICRODATA = "microdata"
    STATE = "state"
    JSON = "JSON"
    SEARCH_URL = "search URL"
    SEARCH_HEADING = "search heading"
    PERIOD = "period"
    AMOUNT = "amount"


VISIBLE = frozenset([Origin.TEXT, Origin.LABEL, Origin.COLUMN])


@dataclass(slots=True)
class Evidence:
    """Where a value was found, and how much that counts.

    Its weight is the product of its features' weights and of any factors, such as for distance.
    """

    origin: Origin
    place: str = ""
    piece: int = -1  # of the screen, where it is shown
    features: tuple[str, ...] = ()
    weight: float = 1

    def of(self, feature: str, applies: object = True) -> "Evidence":
        """The same evidence with one more feature, if it applies."""
        if not applies:
            return self
        features = (*self.features, feature)
        return Evidence(self.origin, self.place, self.piece, features, self.weight * WEIGHTS[feature])

    def times(self, factor: float) -> "Evidence":
        if factor == 1:
            return self
        return Evidence(self.origin, self.place, self.piece, self.features, self.weight * factor)

    def at(self, place: str, origin: Origin | None = None) -> "Evidence":
        return Evidence(origin or self.origin, place, self.piece, self.features, self.weight)

    def __str__(self) -> str:
        """The origin and the place, as `--explain` shows them."""
        return f"{self.origin}: {self.place}" if self.place else f"{self.origin}"
