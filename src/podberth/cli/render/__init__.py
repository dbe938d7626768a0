"""Answers as text, JSON, YAML and HTML. Whatever came from a cluster or a file stays text in all of them."""
