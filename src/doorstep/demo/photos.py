"""Made-up photos. One home has the same ones on every portal, each at that portal's size."""

from io import BytesIO
from random import Random

from PIL import Image, ImageDraw

Point = tuple[float, float]

_WIDTH, _HEIGHT = 400, 300  # of the drawing, whatever the size of the photo
_SKIES = ("#cfe3ee", "#f6dfc8", "#dbe7e4", "#bcd5e8", "#f3e6d0", "#e6dbe6", "#f4d3c1")
_WALLS = (
    *("#a8553f", "#8c4636", "#c27d5a", "#5b3a32", "#2f3b45", "#3f5560"),
    *("#e9dcc3", "#d9b779", "#f1ebdf", "#7d8f7b", "#b9a58c", "#6e4a3f"),
)
_GLASS = ("#33454f", "#47606d", "#8fb0bf", "#33454f", "#f2cf85")
_DOORS = ("#1f4d3f", "#22303c", "#7a2a26")
_LEAVES = ("#5d8a5f", "#4a7757", "#7fa267", "#c9983f")
_TRIM = "#faf6ec"


class _Canvas:
    """A picture to draw on, at twice its final size, since halving it smooths the edges."""

    def __init__(self, width: int, sky: str) -> None:
        self.scale = 2 * width / _WIDTH
        self.image = Image.new("RGB", (2 * width, 2 * width * _HEIGHT // _WIDTH), sky)
        self._draw = ImageDraw.Draw(self.image)

    def shape(self, corners: list[Point], colour: str) -> None:
        self._draw.polygon([(x * self.scale, y * self.scale) for x, y in corners], colour)

    def box(self, left: float, top: float, width: float, height: float, colour: str) -> None:
        self._draw.rectangle([n * self.scale for n in (left, top, left + width, top + height)], colour)

    def disc(self, x: float, y: float, radius: float, colour: str) -> None:
        self._draw.circle((x * self.scale, y * self.scale), radius * self.scale, colour)


def photo(seed: int, property_id: int, number: int, width: int) -> bytes:
    """A row of gabled houses, as a JPEG."""
    dice = Random(f"{seed}/{property_id}/{number}")
    canvas, street = _Canvas(width, dice.choice(_SKIES)), dice.randint(250, 285)
    canvas.disc(dice.randrange(_WIDTH), dice.randint(20, 70), dice.randint(16, 30), "#fdf6e3")
    left = -dice.randint(0, 50)
    for wall in dice.sample(_WALLS, 8):
        left += _house(canvas, dice, left, street, wall) + 1
    canvas.box(0, street, _WIDTH, 8, "#b7ada0")
    canvas.box(0, street + 8, _WIDTH, _HEIGHT, dice.choice(("#4f7480", "#6b6a68", "#3f6270")))
    for _ in range(dice.randint(1, 2)):
        _tree(canvas, dice, street)
    saved = BytesIO()
    canvas.image.reduce(2).save(saved, "JPEG", quality=80)
    return saved.getvalue()


def _house(canvas: _Canvas, dice: Random, left: float, street: int, wall: str) -> int:
    """Draw a gabled house, and return its width."""
    bays, storeys, storey = dice.randint(2, 4), dice.randint(2, 4), dice.randint(42, 50)
    width, eaves = bays * 26 + 12, street - storeys * storey - 6
    middle, half = left + width / 2, width / 2
    gables: list[list[Point]] = [  # one side of each, as (distance from the middle, height)
        [(half, 0), (0, 40)],
        [(half, 0), (half, 8), (half * 0.65, 8), (half * 0.65, 22), (half * 0.3, 22), (half * 0.3, 36)],
        [(half, 0), (half * 0.55, 10), (half * 0.4, 32), (0, 41)],
    ]
    side = dice.choice(gables)
    outline = [(middle - x, eaves - y) for x, y in side] + [(middle + x, eaves - y) for x, y in side[::-1]]
    canvas.shape([(x, y - 3) for x, y in outline], _TRIM)
    canvas.shape([(left, street), *outline, (left + width, street)], wall)
    canvas.disc(middle, eaves - 14, 6, _TRIM)
    canvas.disc(middle, eaves - 14, 4, _GLASS[0])
    door = (dice.randrange(bays), storeys - 1)
    for bay in range(bays):
        for level in range(storeys):
            x, y = left + 10 + bay * 26, eaves + 9 + level * storey
            if (bay, level) == door:
                canvas.box(x - 1, y, 20, street - y, _TRIM)
                canvas.box(x + 1, y + 2, 16, street - y, dice.choice(_DOORS))
            else:
                _window(canvas, x, y, dice.choice(_GLASS))
    return width


def _window(canvas: _Canvas, x: float, y: float, glass: str) -> None:
    canvas.box(x, y, 18, 30, _TRIM)
    canvas.box(x + 2, y + 2, 14, 26, glass)
    canvas.box(x + 8.5, y, 1, 30, _TRIM)
    canvas.box(x, y + 11, 18, 1, _TRIM)


def _tree(canvas: _Canvas, dice: Random, street: int) -> None:
    x, size, leaves = dice.randrange(_WIDTH), dice.randint(20, 34), dice.choice(_LEAVES)
    top = street - size * 2.4
    canvas.box(x - 2, top, 4, street + 4 - top, "#43342c")
    for across, down, share in ((0, -0.4, 1), (-0.7, 0.2, 0.7), (0.7, 0.25, 0.75)):
        canvas.disc(x + across * size, top + down * size, size * share, leaves)
