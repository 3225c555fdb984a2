"""Voices and subtitles become one transcript."""
