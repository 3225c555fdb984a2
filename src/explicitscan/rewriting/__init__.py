"""Writing a changed copy of a file."""
