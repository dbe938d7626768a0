"""What differs between kinds of workload. Each kind overrides this in a file of its own."""


class WorkloadKind:
    """The defaults are those of a controller that podberth knows nothing about."""

    group = ""
    name = ""
    can_surge = False
    """Whether it can hold a pod for a while, so that its ReplicaSet makes a replacement first."""
    runs_to_completion = False
    """Whether its pods come and go by themselves, and lose their work if they are evicted."""
    has_members = False
    """Whether its pods are named members: a replacement takes the name, and may wait for the others to be Ready."""
