"""The schedule, and the wiring between stages."""
