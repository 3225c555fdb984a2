"""Sources that are read once, as they arrive: pipes, and frames that an application pushes."""
