"""Who speaks when: anonymous slots from a rolling window, and then names."""
