"""The real places that the made-up homes stand in. Price levels are rough, and only there to differ."""

from typing import NamedTuple


class Neighbourhood(NamedTuple):
    name: str
    latitude: float
    longitude: float
    postcode: int
    price_level: float  # against the city's average
    built: tuple[int, int]
    streets: tuple[str, ...]


# fmt: off
NEIGHBOURHOODS = (
    Neighbourhood("Jordaan", 52.3755, 4.8810, 1015, 1.25, (1680, 1930),
                  ("Egelantiersstraat", "Tuinstraat", "Anjeliersstraat", "Westerstraat", "Bloemstraat")),
    Neighbourhood("De Pijp", 52.3540, 4.8945, 1073, 1.15, (1875, 1930),
                  ("Govert Flinckstraat", "Gerard Doustraat", "Van Ostadestraat", "Rustenburgerstraat")),
    Neighbourhood("Oud-West", 52.3640, 4.8680, 1053, 1.12, (1880, 1925),
                  ("Kinkerstraat", "Jacob van Lennepstraat", "Kanaalstraat", "Wilhelminastraat")),
    Neighbourhood("Rivierenbuurt", 52.3440, 4.9000, 1079, 1.08, (1922, 1940),
                  ("Maasstraat", "Waalstraat", "Uiterwaardenstraat", "Lekstraat", "Dintelstraat")),
    Neighbourhood("De Baarsjes", 52.3690, 4.8545, 1057, 1.02, (1915, 1935),
                  ("Chasséstraat", "Van Speijkstraat", "Vespuccistraat", "Witte de Withstraat")),
    Neighbourhood("Indische Buurt", 52.3630, 4.9400, 1094, 0.96, (1900, 1990),
                  ("Javastraat", "Balistraat", "Molukkenstraat", "Sumatrastraat", "Madurastraat")),
    Neighbourhood("Watergraafsmeer", 52.3510, 4.9330, 1098, 1.00, (1905, 1965),
                  ("Hogeweg", "Pythagorasstraat", "Archimedesweg", "Copernicusstraat")),
    Neighbourhood("Bos en Lommer", 52.3800, 4.8490, 1055, 0.92, (1935, 1960),
                  ("Sanderijnstraat", "Gibraltarstraat", "Egidiusstraat", "Merlijnstraat")),
    Neighbourhood("Buitenveldert", 52.3290, 4.8760, 1082, 0.90, (1958, 1975),
                  ("Van Nijenrodeweg", "Bolestein", "Arent Janszoon Ernststraat", "Zeelandstraat")),
    Neighbourhood("IJburg", 52.3540, 5.0020, 1087, 0.85, (2002, 2022),
                  ("IJburglaan", "Bert Haanstrakade", "Maria Austriastraat", "Erich Salomonstraat")),
    Neighbourhood("Slotervaart", 52.3530, 4.8290, 1065, 0.78, (1955, 2015),
                  ("Johan Huizingalaan", "Comeniusstraat", "Louis Bouwmeesterstraat", "Hemsterhuisstraat")),
    Neighbourhood("Osdorp", 52.3570, 4.7950, 1069, 0.70, (1958, 2012),
                  ("Tussen Meer", "Osdorper Ban", "Hoekenes", "Baden Powellweg", "Wolbrantskerkweg")),
)
# fmt: on
