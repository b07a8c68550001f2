"""One consistent copy of a home, as a ZIP file that either kind of database can be restored from."""
