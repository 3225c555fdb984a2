"""Finding what a decoder passes over without complaint: holes, missing ends and appended media."""
