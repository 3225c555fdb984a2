"""Fetching models, and saving, loading and publishing configuration and weights."""
