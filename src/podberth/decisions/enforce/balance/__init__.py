"""Topology spread and preferences: how well a workload is laid out, and which move would improve that most."""
