"""What an advert's words state: swaps, pets, a balcony, the total a month, the end of the let."""

from doorstep.normalise.features.figures import is_plausible_total
from doorstep.normalise.features.reader import FEATURE_FIELDS, read_features, states_a_feature

__all__ = ["FEATURE_FIELDS", "is_plausible_total", "read_features", "states_a_feature"]
