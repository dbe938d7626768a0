"""Steer: which nodes a DaemonSet's pods belong on.

`steering_pass` leads. `opt_in` finds the steered DaemonSets, `choice` picks their nodes, `template` says what changes
in each, and `notes` puts the result in words.
"""
