"""The one guarded HTTP client, and the politeness that it owes each host."""
