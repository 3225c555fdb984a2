"""Decoding in another process, so that a crash or a hang in a codec costs only one source."""
