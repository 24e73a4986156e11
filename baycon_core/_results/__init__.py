"""What comes out: the `Explanation` of a search, and the `Judge` of any rows."""
