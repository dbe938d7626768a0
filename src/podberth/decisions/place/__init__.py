"""Place: what policies make of a new pod.

`placement` leads. `originals` takes earlier additions out, `ties` finds the pod's node or its waits, `circles` breaks
mutual waits, `node_rules` and `tolerations` add the rules, and `traces` records the result on the pod.
"""
