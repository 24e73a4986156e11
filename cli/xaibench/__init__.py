"""The `bench` program: config -> jobs -> records -> CSV tables -> report."""

__version__ = "0.4.0"
