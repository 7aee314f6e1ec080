"""Training of an adapter for Qwen3-ASR."""
