"""Titles and descriptions. Each advert of a home says the same things in its own words."""

from random import Random

from doorstep.demo.dwellings import Dwelling

PRAISE = ("Bright", "Spacious", "Charming", "Renovated", "Quiet", "Stylish", "Well-kept", "Sunny")
TITLES = (
    "{praise} {kind} in {home.neighbourhood}",
    "{praise} {kind} on {home.street}",
    "{Kind}, {home.street}, {home.neighbourhood}",
    "{praise} {kind} of {home.area_m2} m² in {home.neighbourhood}",
)
OPENINGS = (
    "This {kind} of {home.area_m2} m² lies on {home.street}, in {home.neighbourhood}.",
    "{home.agent} offers this {kind} on {home.street}.",
    "In the heart of {home.neighbourhood}: a well laid out {kind} of {home.area_m2} m².",
)
# fmt: off
FEATURES = {
    "The living room has {}.": (
        "tall sash windows", "an oak floor", "a marble mantelpiece", "a bay window", "exposed beams",
        "French doors", "a wall of bookshelves", "stained glass", "a herringbone floor", "a skylight",
    ),
    "The kitchen comes with {}.": (
        "a cooking island", "a granite worktop", "an induction hob", "a walk-in pantry", "a breakfast bar",
        "a steam oven", "handmade tiles", "a dishwasher and a large fridge",
    ),
    "You will find {} in the bathroom.": (
        "a rain shower", "a freestanding bath", "twin basins", "a heated floor", "a towel radiator",
        "a washing machine", "terrazzo tiles",
    ),
    "Outside there is {}.": (
        "a balcony facing south", "a balcony facing west", "a shared courtyard", "a roof terrace",
        "a small garden", "a bicycle shed", "a bench by the water", "a playground",
    ),
    "It is a short walk to {}.": (
        "the tram", "the market", "the park", "a primary school", "the swimming pool", "the library",
        "a bakery and two cafés", "the night bus", "the cinema",
    ),
    "The owner has recently {}.": (
        "fitted double glazing", "replaced the boiler", "insulated the roof", "painted throughout",
        "added solar panels", "built in wardrobes", "rewired the home",
    ),
}
# fmt: on
CLOSINGS = ("Viewings are by appointment.", "Ask us for a viewing.", "We would be glad to show you around.")


def title(home: Dwelling, advert_id: str) -> str:
    dice, kind = Random(advert_id), _kind(home)
    return dice.choice(TITLES).format(
        home=home, kind=kind, Kind=kind.capitalize(), praise=dice.choice(PRAISE)
    )


def description(home: Dwelling, advert_id: str) -> str:
    of_home, of_advert = Random(home.charm), Random(advert_id)
    features = [sentence.format(of_home.choice(options)) for sentence, options in FEATURES.items()]
    del features[of_advert.randrange(len(features))]
    opening = of_advert.choice(OPENINGS).format(home=home, kind=_kind(home))
    return " ".join([opening, *features, of_advert.choice(CLOSINGS)])


def _kind(home: Dwelling) -> str:
    return f"{home.bedrooms}-bedroom {home.property_type}" if home.bedrooms else home.property_type
