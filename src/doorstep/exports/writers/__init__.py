"""One function a format: each writes a Table to an open binary file."""
