"""A workload's split over pools, which Place and Enforce both ask about.

`seats` says which pool each further replica belongs in, `split` where the replicas are, `rules` what a pod of a pool
gets, and `deletion_costs` how a scale-in keeps the split.
"""
