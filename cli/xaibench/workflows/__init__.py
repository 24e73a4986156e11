"""The work behind the commands that take a user's table."""
