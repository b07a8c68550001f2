"""Schema, migrations, work claims and the raw store."""
