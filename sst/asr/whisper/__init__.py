"""The Whisper back end."""
