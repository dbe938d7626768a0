"""Kubernetes' own placement rules, and the index that they are evaluated on.

`cluster` files each object in the index of its kind. `admission` and `quota` say what the API server does to a new pod,
and `fit` runs the scheduler's filters on it. Each filter answers with the set of nodes that it rules out, and why.
"""
