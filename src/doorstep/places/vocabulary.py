"""The words that addresses use around the names of places, folded."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These add nothing to a name: "Agungi axis" is Agungi.
NOISE = _words("""
    estate estates axis area bus stop busstop bstop junction roundabout environs district state lga the al
    el in at within inside kaupunginosa linnaosa linn asum gemeente kommun stadtteil ortsteil bezirk bairro
    barrio quartier quartiere dzielnica osiedle
""")

# A road is often named for the place that it runs through, so it is weak evidence of that place.
ROADS = _words("road rd expressway express expy highway")
HIGHWAYS = ROADS - {"road", "rd"}

# A street is named in honour of a place, and is no evidence of it. These follow the name...
STREET_AFTER = _words("""
    street st str stree close crescent cres avenue ave way drive dr lane ln boulevard blvd terrace ct pl
    pkwy straat straatweg weg laan plein kade gracht singel katu tie kuja puistotie valtatie gata gatan vei
    strasse allee platz tn tee mnt pst puiestee marg
""")
# ...these lead it...
STREET_BEFORE = _words("""
    rua r avenida av travessa alameda estrada rodovia praca calle carrer paseo plaza camino carretera via
    viale corso piazza rue quai allee chemin impasse boulevard bd avenue ul ulica aleja plac jalan jl ул
    улица проспект
""")
# ...and these end it, in the languages that write it as one word.
STREET_ENDINGS = (
    *("straat", "weg", "laan", "gracht", "kade", "plein", "singel", "steeg", "dreef"),
    *("katu", "tie", "kuja", "polku", "raitti", "kaari", "gatan", "vagen", "veien", "gade", "vej"),
    *("strasse", "str", "allee", "gasse"),
)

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
