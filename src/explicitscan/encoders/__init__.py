"""A window becomes tokens."""
