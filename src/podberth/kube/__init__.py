"""Talking to an API server. Knows nothing about placement."""
