"""Step 1: from the bytes that a publisher sends to samples on the session's clock."""
