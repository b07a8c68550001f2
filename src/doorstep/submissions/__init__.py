"""The gate for marketplaces: a submitted listing goes live only if it is not a duplicate."""
