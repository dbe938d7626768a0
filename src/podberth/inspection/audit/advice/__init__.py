"""The fixes that `audit` and `explain` give for a pod that fits nowhere, or that runs where it should not.

stuck         picks the node that a pod misses most narrowly, and puts the steps for it together
steps         the ways around each obstacle on that node
near_values   the label that a mistyped one was meant to be
new_node      whether another node would help, and what it must have
node_changes  the only source of advice that changes a node, which it first plays through `plan`
ownership     which labels and taints are not the user's to change
misplaced     how to move a running pod, or to mend its node
"""
