"""One search: its question, its budget, and the archive of its candidates."""
