"""Tables and figures of preference forests."""
