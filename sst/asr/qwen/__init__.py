"""Qwen3-ASR, and R2T2, which is Qwen3-ASR with a decoder tuned to wait."""
