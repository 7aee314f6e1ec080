"""The routes that OpenAI's clients call. They share the server's limits, and store nothing."""
