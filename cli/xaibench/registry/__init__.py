"""Models, methods, metrics and forests by name. Each is listed in one place, the module of its kind."""
