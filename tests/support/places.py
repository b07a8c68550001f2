"""Small made-up files of places."""

import json


def square(name, west, south, size, **properties):
    ring = [
        [west, south],
        [west + size, south],
        [west + size, south + size],
        [west, south + size],
        [west, south],
    ]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": {"name": name, **properties}, "geometry": geometry}


def geojson(*features):
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)


def geonames_row(name, latitude, longitude, code="PPL", population=0, others="", country="EE"):
    cells = [
        1,
        name,
        name,
        others,
        latitude,
        longitude,
        code[0],
        code,
        country,
        "",
        "01",
        "",
        "",
        "",
        population,
    ]
    return "\t".join(map(str, [*cells, "", 10, "Europe/Tallinn", "2024-01-01"])) + "\n"


TARTU = geojson(
    square("Kesklinn", 26.70, 58.37, 0.04),
    square("Ülejõe", 26.74, 58.37, 0.04, aliases=["Over the River"]),
    square("Vanalinn", 26.71, 58.38, 0.01),
)
