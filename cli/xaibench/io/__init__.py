"""Text, table files, atomic writes, the terminal, and users' code by import path."""
