"""Data sets: the catalogue, downloads, and users' own tables."""
