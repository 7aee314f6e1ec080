"""Training of translation adapters."""
