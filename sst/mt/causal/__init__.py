"""Causal language models as translators, in process or on a server."""
