"""Enforce: which running pods should move, whether they may, and the steps of a move."""
