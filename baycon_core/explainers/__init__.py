"""The search methods, behind one base class."""
