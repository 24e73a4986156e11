"""`bench explain`: advice for some rows, and its forms."""
