"""Topology spread and preferences: how well a workload is laid out, and which move would improve that most.

`workload` gathers a controller's replicas, `goals` says what they ask for, and `score` how far they are from it.
`choice` picks the move, `direction` sends the replacement there, and `landing` checks where it arrived.
"""
