"""The ways in: crawling portals, checking listings and loading files."""
