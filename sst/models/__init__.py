"""Weights and tokens, shared by every session. Nothing here holds the state of a stream."""
