"""Step 4: sends stored events to everyone who follows a session."""
