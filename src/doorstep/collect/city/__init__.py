"""From a city to the sites of its agents and landlords."""
