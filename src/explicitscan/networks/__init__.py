"""Particular networks, and the arithmetic that they run in. The stages that use them are elsewhere."""
