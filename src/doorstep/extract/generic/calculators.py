"""Calculators and price sliders, whose sums are the visitor's to set and say nothing of the advert."""

from itertools import pairwise

from doorstep.extract.generic.reading import Reading

MOST_SLIDERS = 12
LARGEST = 60  # pieces

_SLIDERS = 'input[type="range"],[role="slider"]'
_MEDIA = frozenset(["img", "video", "audio"])  # a gallery and a player have sliders too


def calculator_stretches(reading: Reading) -> list[range]:
    """Around each slider, the smallest box with a sum, and the box that it shares with the next slider."""
    screen = reading.screen
    wanted = {node.mem_id for node in screen.nodes[0].css(_SLIDERS)[:MOST_SLIDERS]}
    sliders = [box for box, node in enumerate(screen.nodes) if node.mem_id in wanted] if wanted else []
    boxes = [next(filter(reading.has_money, screen.ancestors(slider)), 0) for slider in sliders]
    boxes += [screen.common_box(one, other) for one, other in pairwise(boxes)]
    return [screen.pieces(box) for box in boxes if _holds_nothing_else(reading, box)]


def _holds_nothing_else(reading: Reading, box: int) -> bool:
    screen = reading.screen
    if screen.sizes[box] > LARGEST or reading.has_size(box):
        return False
    is_headed = reading.heading is not None and screen.holds(box, reading.heading)
    return not is_headed and _MEDIA.isdisjoint(screen.tags[box : screen.ends[box]])
