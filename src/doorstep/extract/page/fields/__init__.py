"""A detector for each field, and the vote between what they claim."""
