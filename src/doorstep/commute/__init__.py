"""Saved places, and asking routers for the time to them. `search.commutes` looks a home's time up."""
