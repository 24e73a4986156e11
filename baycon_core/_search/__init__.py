"""One search: its case, the oracle with its budget, and the archive of its candidates."""
