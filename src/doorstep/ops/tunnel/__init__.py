"""A proxy on the operator's home connection, for a scheduled job whose own address the portals refuse."""
