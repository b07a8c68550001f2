"""An advert's text as it is compared: without sales talk, and with one phrase for one thing."""

import re
from zlib import crc32

from doorstep.model.text import fold

PHRASE_WORDS = 4
PHRASES_KEPT = 32
LONGEST = 4000

_PRAISE = """
    amazing awesome beautiful best breathtaking brilliant charming cosy cozy delightful elegant
    excellent exceptional exclusive exquisite fabulous fantastic gorgeous great hot immaculate
    impressive incredible lovely luxurious luxury magnificent nice perfect spacious spectacular
    splendid stunning stylish superb tastefully urgent wonderful wow
    beau bel belle charmant charmante exceptionnel exclusivite joli jolie magnifique splendide superbe
    fantastisch heerlijk mooi mooie prachtig prachtige schitterend schitterende sfeervol sfeervolle
    exklusive schone schones traumhafte wunderschone
    bonito bonita espectacular estupendo fantastico magnifico oportunidad precioso preciosa
    bellissimo splendido lindo linda excelente
"""
SALES_WORDS = frozenset(_PRAISE.split())
_SALES_PHRASES = re.compile(
    r"\b(?:motivated seller|must (?:see|view|sell)|(?:best|hot|great|distress) (?:deal|price|offer)"
    r"|call (?:us )?(?:now|today)|price (?:reduced|drop)|reduced price|just listed|new listing"
    r"|priced to sell|dont miss(?: out)?|for (?:sale|rent)|to (?:let|rent)|te (?:huur|koop)"
    r"|a (?:louer|vendre|saisir)|coup de coeur)\b ?"
)
_SYNONYMS = {
    variant: group.split()[0]
    for group in (
        "apartment apartments apt flat appartement appt apartamento appartamento wohnung piso",
        "sqm m2",
        "sqft ft2",
        "and et en und",
        "1 one",
        "2 two",
        "3 three",
        "4 four",
        "5 five",
        "6 six",
        "view views",
        "with w",
    )
    for variant in group.split()[1:]
}
_COUNTED = re.compile(
    r"(\d) ?(?:(?P<br>bed ?rooms?|beds?|bdrms?|bd|br|b r|bhk|chambres?|slaapkamers?|dormitorios?)"
    r"|(?P<ba>bath ?rooms?|baths?|ba)|(?P<rooms>rooms?|pieces?|kamers?|zimmer)"
    r"|(?P<sqm>sq ?m|m2)|(?P<sqft>sq ?ft|ft2))\b"
)
_WORD = re.compile(r"[^\W_]+")
_NEW_BUILDING = re.compile(
    r"\b(?:new[ -](?:build(?:ing)?|development|construction)\b|newly[ -]built|off[ -]plan\b|nieuwbouw|neubau"
    r"|erstbezug|uudiskohde|uusarendus|nyproduktion|nybygg|programme neuf|residence neuve|vefa\b|obra nueva"
    r"|nuova costruzione|novostavb|rynek pierwotny|nowa inwestycja|новостро)"
)


def comparison_text(text: str | None) -> str:
    """Reduce a text for comparing: `Amazing 2 Bedroom Flat, Motivated Seller` is `2br apartment`."""
    tokens = _WORD.findall(fold((text or "")[:LONGEST]).replace("'", ""))
    plain = _SALES_PHRASES.sub("", " ".join([_SYNONYMS.get(token, token) for token in tokens]))
    plain = _COUNTED.sub(lambda found: f"{found[1]}{found.lastgroup}", plain)
    return " ".join([token for token in plain.split() if token not in SALES_WORDS])


def says_new_building(title: str | None, description: str | None) -> bool:
    return bool(_NEW_BUILDING.search(fold(f"{title or ''} {(description or '')[:LONGEST]}")))


def phrase_sample(text: str | None) -> tuple[int, ...]:
    """The lowest hashes of a text's phrases, in order: two texts with the same phrases pick the same ones."""
    tokens = comparison_text(text).encode(errors="replace").split()
    phrases = zip(*(tokens[start:] for start in range(PHRASE_WORDS)), strict=False)
    return tuple(sorted(set(map(crc32, map(b" ".join, phrases))))[:PHRASES_KEPT])
