"""The XRF paper's claims."""
