"""The T5 back end."""
