"""Training of adapters for causal translators."""
