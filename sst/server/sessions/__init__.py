"""Step 2: live sessions, which run the cascade on the samples and produce events."""
