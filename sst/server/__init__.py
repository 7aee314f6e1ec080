"""The HTTP server. Data flows through `ingest`, `sessions`, `store` and `viewers`, in turn."""
