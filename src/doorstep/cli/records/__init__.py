"""The commands for public records and their lists."""
