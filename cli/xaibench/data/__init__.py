"""Data sets: the catalogue, downloads, and the split into training and test rows."""
