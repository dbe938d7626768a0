"""The controllers of Place.

`releases` and `overdue` let gated pods go, and `events` reports how they were placed. `deletion_costs` keeps a split
over pools through a scale-in.
"""
