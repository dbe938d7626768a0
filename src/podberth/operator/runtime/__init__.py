"""What every part of the operator works with: the cache, owners, settings and metrics."""
