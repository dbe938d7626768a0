"""Enforce: which running pods should move, whether they may, and the steps of a move. Nothing here does I/O.

    dependents   which pods and workloads a change to the cluster concerns
    evictions    which of others' evictions are held, within the limits of `holds`
    requests     what becomes of a held eviction or a person's request until its move begins
    candidates   asks the `reasons/` that someone opted in to (`directives`) why a pod should move
    evaluate     passes a candidate through the `gates`, which ask `route` where and how its `replacement` could start
    ledger       counts what cleared and open moves take, and their `history` gives the back-off
    progress     the state machine of one move; `undo` has its reasons to turn back

The operator runs this on watches and the clock, and `plan` on a simulation.
"""
