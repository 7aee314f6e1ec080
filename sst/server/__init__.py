"""The HTTP server: sessions fed by publishers, stored in SQLite and pushed to viewers."""
