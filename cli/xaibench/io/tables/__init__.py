"""Users' table files: from bytes to typed columns."""
