"""United States postal addresses, as rolls, courts and scanners write them."""

from doorstep.normalise.postal.doors import Door, read_doors
from doorstep.normalise.postal.locality import Locality, read_locality, read_town, state_code, zip_code
from doorstep.normalise.postal.streets import Street

__all__ = ["Door", "Locality", "Street", "read_doors", "read_locality", "read_town", "state_code", "zip_code"]
