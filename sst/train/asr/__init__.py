"""Training of recognition adapters."""
