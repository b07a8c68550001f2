"""The words of an address, each with its one spelling."""


def _spellings(text: str) -> dict[str, str]:
    groups = [group.split() for group in text.split(",")]
    return {word: group[0] for group in groups for word in group}


# A word that ends a street's name. Others, such as Ridge or Park, are as often inside one.
TYPES = _spellings(
    "st street str, ave avenue av aven avn, rd road, dr drive drv, ct court crt, ln lane la, pl place,"
    "blvd boulevard boul blv bl, cir circle circ cr, way wy, ter terrace terr, pkwy parkway pky pkway,"
    "hwy highway, expy expressway expwy, tpke turnpike, trl trail tr, pike pk, aly alley, plz plaza,"
    "loop, sq square, cres crescent, fwy freeway, oval"
)
# In a street with no type, one of these ends the name: Fox Run.
LAST_WORDS = frozenset(
    ["run", "cove", "cv", "crossing", "xing", "trace", "trce", "walk", "path", "pass", "row", "bend", "bnd"]
)
DIRECTIONS = _spellings(
    "n north no, s south so, e east, w west, ne northeast, nw northwest, se southeast, sw southwest"
)
ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
IN_NAMES = _spellings(
    "st saint, fort ft, mount mt, route rt rte, county co cnty, crossing xing, point pt, trace trce,"
    "heights hts, ridge rdg, creek crk, center ctr centre, reverend rev, junior jr, beach bch, cove cv,"
    "grove grv, hollow holw, manor mnr, springs spgs, valley vly, view vw, lake lk, hill hl, bend bnd,"
    "landing lndg, meadows mdws, estates ests, extension ext, mountain mtn, gardens gdns, harbor hbr,"
    "village vlg, commons cmns, station sta, glen gln, bluff blf, forest frst, canyon cyn, camino cam,"
    "avenida avda, hills hls, spring spg, meadow mdw, island is, branch br, brook brk, river riv, ranch rnch"
) | {word: str(number) for number, word in enumerate(ORDINALS.split(), 1)}
UNIT_WORDS = ("unit", "apt", "apartment", "suite", "ste", "condo", "bldg", "building", "lot", "trlr", "space")

_STATES = (
    "AL Alabama,AK Alaska,AZ Arizona,AR Arkansas,CA California,CO Colorado,CT Connecticut,DE Delaware,"
    "DC District of Columbia,FL Florida,GA Georgia,HI Hawaii,ID Idaho,IL Illinois,IN Indiana,IA Iowa,"
    "KS Kansas,KY Kentucky,LA Louisiana,ME Maine,MD Maryland,MA Massachusetts,MI Michigan,MN Minnesota,"
    "MS Mississippi,MO Missouri,MT Montana,NE Nebraska,NV Nevada,NH New Hampshire,NJ New Jersey,"
    "NM New Mexico,NY New York,NC North Carolina,ND North Dakota,OH Ohio,OK Oklahoma,OR Oregon,"
    "PA Pennsylvania,PR Puerto Rico,RI Rhode Island,SC South Carolina,SD South Dakota,TN Tennessee,"
    "TX Texas,UT Utah,VT Vermont,VA Virginia,WA Washington,WV West Virginia,WI Wisconsin,WY Wyoming,"
    "GU Guam,VI Virgin Islands"
)
STATES = {name.lower(): entry[:2] for entry in _STATES.split(",") for name in (entry[:2], entry[3:])}
