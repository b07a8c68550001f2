"""Places that were learned from listings or added by the user."""
