"""Statistics and valuations, counted in homes."""
