"""The commands for market figures, valuations and reports."""
