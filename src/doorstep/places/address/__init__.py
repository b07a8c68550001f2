"""United States postal addresses, as rolls, courts and scanners write them."""

from doorstep.places.address.doors import Door, read_doors
from doorstep.places.address.locality import Locality, read_locality, read_town, state_code, zip_code
from doorstep.places.address.streets import Street

__all__ = ["Door", "Locality", "Street", "read_doors", "read_locality", "read_town", "state_code", "zip_code"]
