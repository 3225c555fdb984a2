"""Copying the packets of a track that no edit touches, and replacing the rest."""
