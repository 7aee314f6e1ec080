"""Streaming recognition."""
