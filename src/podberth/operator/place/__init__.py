"""The controllers of Place: `releases` lets gated pods go, and `events` then reports how new pods were placed."""
