"""`plan`: `changes` says what is asked, `planner` plays it in `simulation/`, and answers with verdicts and actions.

`pack/` finds the nodes that could be emptied.
"""
