"""Executors and the job store. Nothing here knows of either paper."""
