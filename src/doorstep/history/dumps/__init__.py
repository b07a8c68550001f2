"""One history from a series of files, in whatever order they are loaded.

Every imported row is kept as a sighting. A file that is newer than all that is known goes through
`record`. An older one has its listings' sightings replayed in date order, through the same rules.
"""
