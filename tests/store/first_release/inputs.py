"""The made-up files that the first release's home was filled from."""

from tests.support.places import geojson, square

PASSWORD = "a made-up password"
SETTINGS = '[network]\ndelay = 0\n\n[matching]\nphotos = 1\n\n[web]\nsession_length = "30d"\nsign_up = true\n'

_RENTS = "id,title,price,bedrooms,area,address,city,latitude,longitude,available from,heating\n"
_STAYS = (
    'a1,"Zolder met ""dakterras"" – 東京",{},2,61.5,Molenwal 3,Voorbeeldstad,52.705,5.905,2026-05-01,gas\n'
)
JANUARY = (
    _RENTS
    + _STAYS.format("1234.56")
    + "a2,Flat by the mill,980,1,40,Molenwal 18,Voorbeeldstad,,,,\n"
    + "a3,House with a garden,2100,4,130,Akkerlaan 7,Voorbeeldstad,,,,heat pump\n"
    + "a4,Not a rent,-5,1,30,Akkerlaan 9,Voorbeeldstad,,,,\n"
)
FEBRUARY = (
    _RENTS + _STAYS.format("1199") + "a3,House with a garden,2100,4,130,Akkerlaan 7,Voorbeeldstad,,,,\n"
)

FILES = {
    "january.csv": JANUARY,
    "february.csv": FEBRUARY,
    "sales.csv": "id,price,bedrooms,address,city,zip\ne1,150000,3,12 N Fifth St,Elm Grove,45999\n",
    "districts.geojson": geojson(square("Molenbuurt", 5.9, 52.7, 0.01)),
    "roll.csv": (
        "parcel id,address,city,state,zip,Held by,mailing address,mailing city,mailing state,market value\n"
        "A01-0001,12 N 5TH ST,Elm Grove,OH,45999,EXAMPLE ADA,1 Far Rd,Austin,TX,150000.50\n"
        "A01-0002,9 ALDER ST,Elm Grove,OH,45999,SAMPLE BOB,9 Alder St,Elm Grove,OH,98000\n"
    ),
    "filings.csv": (
        "case number,address,date,amount,defendant\n"
        "26-001,12 North Fifth Street,2026-01-15,80123.45,Ada Example\n"
        "26-002,77 Nowhere Lane,2026-01-16,5000,Carl Nobody\n"
    ),
}
MAIL = '<div><a href="{}">2 bedroom flat to rent, Voorbeeldkade</a><p>€1,500 per month</p></div>'
SITEMAP = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{}</loc></url></urlset>'
GEOCODED = '[{"lat": "52.706", "lon": "5.906", "display_name": "Molenwal", "address": {"road": "Molenwal"}}]'
LIENS = "case number,address,date,amount\nL-1,9 Alder St,2026-02-01,700\n"

LISTING = {"transaction": "rent", "country": "NL", "city": "Amsterdam", "bedrooms": 2, "area_m2": 64}
SUBMISSIONS = [
    LISTING | {"external_id": "m1", "price": 1725, "address": "Voorbeeldkade 131-2", "agent": "Gable"},
    LISTING | {"external_id": "m2", "price": 1725, "address": "Voorbeeldkade 131-2", "agent": "Gable"},
    LISTING | {"external_id": "m3", "price": 1750, "address": "Voorbeeldkade", "agent": "Keys"},
]
