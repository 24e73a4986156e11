"""Kinds of column, and the table as float codes and back."""
