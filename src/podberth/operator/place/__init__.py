"""The controllers of Place: `releases` and `overdue` let gated pods go, and `events` reports how pods were placed."""
