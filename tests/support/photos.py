"""Made-up photos, and the ways in which portals alter one."""

import random
from io import BytesIO

from PIL import Image, ImageDraw, ImageEnhance, ImageFont

from doorstep.collect.photo_hash import photo_hash
from doorstep.match import assign_properties
from doorstep.store.schema.match import listing_photos


def picture(seed):
    chance = random.Random(seed)
    return Image.frombytes("RGB", (16, 12), chance.randbytes(576)).resize(
        (400, 300), Image.Resampling.BICUBIC
    )


def encoded(image, format="JPEG", **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def cropped(image):
    x, y = round(image.width * 0.025), round(image.height * 0.025)
    return image.crop((x, y, image.width - x, image.height - y))


def with_name_across(image):
    marked, (width, height) = image.copy(), image.size
    layer = Image.new("RGBA", image.size)
    font = ImageFont.load_default(width // 10)
    ImageDraw.Draw(layer).text((width / 2, height / 2), "EXAMPLE HOMES", (255, 255, 255, 140), font, "mm")
    marked.paste(layer, mask=layer)
    return marked


def with_corner_logo(image):
    marked, (width, height) = image.copy(), image.size
    pen = ImageDraw.Draw(marked)
    pen.rectangle((width * 0.72, height * 0.86, width * 0.98, height * 0.97), "white")
    pen.text((width * 0.74, height * 0.88), "AGENCY", "red", ImageFont.load_default(width // 20))
    return marked


COPIES = {
    "resized": lambda image: encoded(image.resize((image.width // 2, image.height // 2))),
    "recompressed": lambda image: encoded(image, quality=30),
    "brightened": lambda image: encoded(ImageEnhance.Brightness(image).enhance(1.3)),
    "watermarked": lambda image: encoded(with_name_across(image)),
    "with a logo": lambda image: encoded(with_corner_logo(image)),
    "cropped": lambda image: encoded(cropped(image)),
}


def give_photos(installation, listing_id, *contents):
    """As if they had been fetched."""
    hashes = b"".join(map(photo_hash, contents))
    with installation.db.write() as connection:
        connection.execute(
            listing_photos.insert().values(listing_id=listing_id, urls_digest=0, hashes=hashes)
        )
        assign_properties(connection, installation, [listing_id])
