"""Portal profiles: how to read one portal, where the generic reader needs help."""
