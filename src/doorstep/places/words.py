"""Text as the parts and words that names are compared by, and the words that surround names in addresses."""

import re
from functools import lru_cache

from doorstep.model.text import fold
from doorstep.places.address.words import STREET_AFTER, STREET_BEFORE, STREET_ENDINGS

Words = tuple[str, ...]

SIMILAR = 85  # per cent
LONGEST_TEXT = 400  # characters; what is longer is a description, and is not read

_BETWEEN_PARTS = re.compile(r"[,;|()\[\]\n>·•،、，]|\s[-–—/]\s")
_WORD = re.compile(
    r"\d+(?:st|nd|rd|th)\b|\d+|[^\s\d\x00-\x1f\x7f-\x9f!-/:-@\[-`{-~\u2010-\u2027\u200b-\u200f\ufeff]+"
)
_NOT_A_NAME = re.compile(r"\b\d{4} ?[a-z]{2}\b|\b\d{4,6}\b|\b\d+[ -]?(?:bed|br\b|bhk)\w*")  # postcodes, sizes
_PHASE = re.compile(r"\bph(?:ase|s)?[ .-]*(\d|i\b|ii\b|one\b|two\b)")
_RANK = re.compile(r"\d\d?|[ivx]+")
_INITIALS = re.compile(r"(?<![^\s(,])(?:[a-z][./]){1,3}[a-z]\b")  # V.I., G.R.A, V/I


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These add nothing to a name: "Agungi axis" is Agungi.
NOISE = _words("""
    estate estates axis area bus stop busstop bstop junction roundabout environs district state lga the al
    el in at within inside kaupunginosa linnaosa linn asum gemeente kommun stadtteil ortsteil bezirk bairro
    barrio quartier quartiere dzielnica osiedle
""")

# A road is often named for the place that it runs through, so it is weak evidence of that place.
ROADS = _words("road rd expressway express expy highway hwy")
HIGHWAYS = ROADS - {"road", "rd"}

# What follows one of these is a landmark, and the home is somewhere else.
NEAR = _words("near opposite opp after before behind beside towards facing overlooking from nabij nahe")
ELSEWHERE = NEAR | {"off", "by"}  # the home is in the same place, but not on the street that is named
NEAR_BEFORE_TO = _words("close next proximity adjacent mins minutes drive")

COMPASS = _words("""
    north south east west noord zuid oost noordoost noordwest zuidoost zuidwest midden nord sud ost norte
    sul sur leste este oeste est ouest etela pohjois ita lansi upper lower
    oostelijk oostelijke westelijk westelijke noordelijk noordelijke zuidelijk zuidelijke ala yla etu taka
""")

# A number after one of these is part of a name, and not a house number.
NUMBERED = _words("phase zone area sector scheme district ward stage mile distrito setor")

# Every town has a place that is named with nothing but these words and numbers.
GENERIC = COMPASS | NUMBERED | _words("central centrum centro zentrum keskusta city town old new gra")

# Endings that many names share, so that two different names look alike.
NAME_ENDINGS = _words("buurt wijk kwartier park polder eiland kyla maki lahti niemi nagar")

BUILDINGS = _words("""
    apartment apartments apt appartement flat flats unit suite floor plot lot block tower towers building
    residence residences house hotel mall school church mosque hospital bank station office court edificio
    condominio residencial bloco apto etage piso bedroom bedrooms
""")

# An area larger than a city.
REGIONS = _words(
    "state county province provincie provincia region maakond maakunta wojewodztwo oblast область"
)

# What a portal or a spreadsheet writes where it has no name.
PLACEHOLDERS = _words("""
    na nan null none nil unknown other others all any various undefined tbc tba onbekend overig unbekannt
    sonstige muu city town location address neighbourhood neighborhood onrequest notspecified notavailable
""")

SAME_WORDS = {
    **dict(zip(("one", "two", "three", "four", "five", "ii", "iii", "iv"), "12345234", strict=True)),
    **dict.fromkeys(("centre", "center", "binnenstad", "stadscentrum"), "centrum"),
    "ext": "extension",
}


def split(text: str) -> list[str]:
    """The comma-separated parts, as written."""
    if len(text) > LONGEST_TEXT:
        return []
    return [tidy for part in _BETWEEN_PARTS.split(text) if (tidy := " ".join(part.split()).strip(" .-:"))]


@lru_cache(maxsize=20_000)
def words(text: str) -> Words:
    """A text's words as names are compared: `Lekki Ph.II` and `lekki phase 2` give the same."""
    text = _NOT_A_NAME.sub(" ", fold(text).replace("'", ""))
    text = _INITIALS.sub(lambda found: found[0][::2], text)
    text = _PHASE.sub(lambda found: "phase 1" if found[1] == "i" else f"phase {found[1]}", text)
    return tuple(SAME_WORDS.get(word, word) for word in _WORD.findall(text))


def parts(text: str | None) -> list[Words]:
    found: list[Words] = []
    for part in filter(None, map(words, split(text or ""))):
        # In "Oral Estate, Phase 2, Lekki" the phase is the estate's.
        if found and part[0] == "phase" and not is_street(found[-1]):
            found[-1] += part
        else:
            found.append(part)
    return found


def without_noise(part: Words) -> Words:
    return tuple(word for word in part if word not in NOISE)


def without_rank(part: Words) -> Words:
    """A name without its rank and number: `Dzielnica XIII Podgórze` gives Podgórze."""
    is_ranked = len(part) > 2 and part[0] in NOISE and _RANK.fullmatch(part[1])
    return without_noise(part[2:] if is_ranked else part)


def is_generic(name: Words) -> bool:
    return all(word in GENERIC or word.isdigit() for word in name)


@lru_cache(maxsize=4096)
def is_street(part: Words) -> bool:
    """Whether the words name a street: `High St` does, and `St Albans` does not."""
    return (
        (len(part) > 1 and part[0] in STREET_BEFORE)
        or any(word in STREET_AFTER or word in ROADS for word in part[1:])
        or any(len(word) > 6 and word.endswith(STREET_ENDINGS) for word in part)
    )
