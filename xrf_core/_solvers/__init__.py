"""The ways to weigh trees: the paper's, the default, and one of the user's own."""
