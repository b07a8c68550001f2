"""Tables of public records: a county's parcel roll, and files of signals."""
