"""The controller of Steer: it labels nodes and changes DaemonSet templates.

`triggers` finds the DaemonSets that a change concerns. `controller` decides each again and writes `node_labels` and
the template, and `reports` follows with Events and metrics.
"""
