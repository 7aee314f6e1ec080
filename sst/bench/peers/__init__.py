"""Other systems, in an environment of their own, on the same audio and Whisper weights."""
