"""The webhook and the controllers: read the index, ask the decisions, write."""
