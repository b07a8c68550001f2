"""Public records: county rolls, the signals that sit on their parcels, and lists over both."""
