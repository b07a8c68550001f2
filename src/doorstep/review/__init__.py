"""What the three queues of Review share: duplicates, public records and submissions."""
