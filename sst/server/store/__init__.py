"""Step 3: where sessions and their events are kept, in SQLite or in Valkey."""
