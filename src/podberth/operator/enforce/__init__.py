"""The leader's part of Enforce. `controller` builds it, and a pod passes through it in this order:

    requests     keeps the Pending record of a held eviction, until a move takes it over
    checker      judges the pods that a change concerns; `proposer` does so for whole workloads
    gatekeeper   keeps each candidate (`pending`) until the gates and the `throttle` clear it; `wakeups` retries holds
    executor     owns the move from there to its end, and makes its writes with `hand_over` and `eviction_api`
    records      keeps each move's PodMove equal to it; `recovery` takes up what has no owner, and tidies

`reports` has the Events and metrics. `undo_all` runs the same state machine without a leader, for the uninstall.
"""
