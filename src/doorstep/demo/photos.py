"""Small made-up photos. One home has the same ones on every portal, each at that portal's size."""

from io import BytesIO
from random import Random

from PIL import Image, ImageDraw

_WIDTH, _HEIGHT = 400, 300


def photo(seed: int, home_id: int, number: int, width: int) -> bytes:
    """A row of gabled houses, as a JPEG."""
    dice = Random(f"{seed}/{home_id}/{number}")

    def colour(darkest: int, lightest: int) -> tuple[int, ...]:
        shade = dice.randint(darkest, lightest)
        return tuple(shade + dice.randint(-25, 25) for _ in "rgb")

    image = Image.new("RGB", (_WIDTH, _HEIGHT), colour(150, 230))
    draw = ImageDraw.Draw(image)
    left = -dice.randint(0, 50)
    while left < _WIDTH:
        right, eaves, wall = left + dice.randint(55, 130), dice.randint(30, 170), colour(30, 220)
        ridge = ((left + right) // 2, eaves - dice.randint(10, 60))
        draw.polygon([(left, _HEIGHT), (left, eaves), ridge, (right, eaves), (right, _HEIGHT)], fill=wall)
        glass = colour(30, 230)
        for top in range(eaves + 12, _HEIGHT, dice.randint(38, 55)):
            for side in range(left + 9, right - 20, 27):
                draw.rectangle((side, top, side + 15, top + 24), fill=glass, outline="white")
        left = right + 2
    for _ in range(dice.randint(1, 3)):
        x, y, radius = dice.randrange(_WIDTH), dice.randint(170, _HEIGHT), dice.randint(25, 60)
        draw.circle((x, y), radius, fill=(dice.randint(30, 90), dice.randint(90, 170), 60))
    saved = BytesIO()
    image.resize((width, width * _HEIGHT // _WIDTH)).save(saved, "JPEG", quality=70)
    return saved.getvalue()
