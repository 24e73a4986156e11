"""The XRF paper's experiment."""
