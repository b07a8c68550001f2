"""One request budget per host, shared by every process."""
