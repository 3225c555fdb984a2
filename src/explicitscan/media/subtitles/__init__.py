"""Finding and reading embedded subtitles, sidecars and closed captions."""
