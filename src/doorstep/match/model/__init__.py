"""The weights that evidence is given, and how they are fitted."""
