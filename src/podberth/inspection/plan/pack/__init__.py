"""`plan --pack`: which nodes could be emptied, and the commands that do it. `packer` runs the other parts.

    groups        sorts the pods into groups of replicas that could move; gates asks the operator which cannot
    waiting       keeps room and nodes for Pending pods, and for the next run of each CronJob
    needs         what the pods need of the nodes: the lower bound, and sets of nodes that have enough in sum
    search        tries such sets, and keeps the smallest that works
    attempt       finds each leaving pod a node of one set, in the order in which the moves are to be made
    destinations  the nodes that one move may choose from; scarcity picks among them
    following     says whether the scheduler would follow a move's direction to a node
    commands      names a destination only for the moves whose room the scheduler could otherwise give away
    pins          says why each of the other nodes stays

`answer` has the public JSON.
"""
