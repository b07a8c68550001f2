"""The words of street addresses, each with the one spelling that is compared."""


def _spellings(*groups: str) -> dict[str, str]:
    """Each group is a canonical word and then its variants."""
    return {variant: group.split()[0] for group in groups for variant in group.split()}


STREET_TYPES = _spellings(
    "st street str",
    "ave avenue av avenida avda avinguda",
    "rd road",
    "dr drive",
    "ln lane",
    "ct court",
    "pl place plaza piazza praca plac",
    "blvd boulevard bd bvd bulevar",
    "cres crescent",
    "cl close",
    "cir circle",
    "ter terrace terr",
    "sq square",
    "pkwy parkway",
    "hwy highway",
    "trl trail",
    "gdns gardens",
    "way wy",
    "pike pk",
    "rue",
    "quai",
    "allee",
    "impasse imp",
    "chemin",
    "route rte",
    "calle carrer",
    "paseo passeig",
    "rua",
    "travessa",
    "via",
    "viale",
    "corso",
    "ul ulica ulice ул улица",
    "al aleja aleje",
    "tn tanav",
    "mnt maantee",
    "pst puiestee",
    "tee",
    "iela",
    "utca",
)

DIRECTIONS = _spellings(
    "n north", "s south", "e east", "w west", "ne northeast", "nw northwest", "se southeast", "sw southwest"
)

NAME_WORDS = _spellings(
    "1 first",
    "2 second",
    "3 third",
    "4 fourth",
    "5 fifth",
    "6 sixth",
    "7 seventh",
    "8 eighth",
    "9 ninth",
    "10 tenth",
    "saint sint sankt",
    "mount mt",
    "fort ft",
    "burgemeester burg",
    "professor prof",
    "general gen",
)

# Portals write these or leave them out at will: "Rue de la Paix", "Calle del Prado".
PARTICLES = frozenset({"de", "du", "des", "la", "le", "les", "del", "da", "do", "dos", "das", "di", "the"})

UNIT_WORDS = _spellings(
    "unit apt apartment appartement appt app apto flat suite ste whg wohnung top lok krt korter bus bte кв"
)

# A number after one of these names an area or a storey, not a door: "Lekki Phase 1".
AREA_WORDS = _spellings(
    "area phase sector block zone district stage tower towers building cluster floor etage km paris lyon"
    " marseille dublin praha prague"
)

# "3/12 Smith Street" and "3-12 Smith Street" are unit 3; elsewhere they are a range of numbers.
UNIT_BEFORE_NUMBER = frozenset({"AU", "NZ", "CA"})
NUMBER_FIRST = UNIT_BEFORE_NUMBER | {"US", "GB", "IE", "FR", "NG", "ZA", "AE", "IN", "KE", "GH", "SG", "PH"}
# "Długa 8/12" is unit 12; elsewhere it is one of the buildings at number 8.
UNIT_AFTER_SLASH = frozenset({"PL", "AT", "HU"})
# "Kase 5-7" is unit 7; elsewhere it is a range of numbers.
UNIT_AFTER_DASH = frozenset({"NL", "EE", "LV", "LT", "RU", "BY", "UA"})

# A number before one of these is a count, not a door: "2 bedroom flat, Mill Lane".
COUNTED = ("bed", "beds", "bedroom", "bedrooms", "br", "bhk", "rooms", "pieces", "locali", "zimmer", "kamers")
