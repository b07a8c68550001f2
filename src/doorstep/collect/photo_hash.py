"""A perceptual hash: 128 bits that resizing, recompressing, a watermark or a slight crop barely change."""

import warnings
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

MOST_PIXELS = 25_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF")
SMALLEST_SIDE = 48  # anything under this is an icon
BLANK = 3.0  # grey levels of deviation, under which the bits would be noise

_SIDE = 32
_STEPS = np.arange(_SIDE)
_COSINES = np.cos(np.pi * np.outer(_STEPS, 2 * _STEPS + 1) / (2 * _SIDE))  # the DCT-II, as a matrix
# The edges fade out, as that is where portals crop and where agencies put their logos.
_FADE = np.sin(np.pi * (_STEPS + 0.5) / _SIDE) ** 0.75
_WINDOW = np.outer(_FADE, _FADE)
# The lowest frequencies first, without the constant one, which is only brightness.
_LOWEST = np.argsort(np.add.outer(_STEPS**2, _STEPS**2), axis=None, kind="stable")[1:129]


def photo_hash(content: bytes) -> bytes | None:
    """A photo's perceptual hash of 16 bytes. None if it is unreadable, huge, tiny or blank."""
    pixels = _small_and_grey(content)
    if pixels is None or pixels.std() < BLANK:
        return None
    faded = (pixels - np.average(pixels, weights=_WINDOW)) * _WINDOW
    frequencies = _COSINES @ faded @ _COSINES.T
    return np.packbits(frequencies.flat[_LOWEST] > 0).tobytes()


def _small_and_grey(content: bytes) -> np.ndarray | None:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(content), formats=FORMATS) as image:
            # Only the header has been read so far.
            if image.width * image.height > MOST_PIXELS or min(image.size) < SMALLEST_SIDE:
                return None
            image.draft("L", (8 * _SIDE, 8 * _SIDE))
            grey = ImageOps.exif_transpose(image).convert("L")
            return np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS), dtype=float)
    except (OSError, ValueError, SyntaxError, RuntimeError, Image.DecompressionBombError):
        return None
