"""The measures. Each module turns one log and its reference into poolable statistics."""
