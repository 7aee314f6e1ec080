"""Models that run in a separate server: vLLM or llama.cpp."""
