"""A Deployment makes its pods through ReplicaSets."""

import math

from podberth.model.units import scaled
from podberth.model.workloads.kind import WorkloadKind
from podberth.model.workloads.spec import Strategy, WorkloadObject


class Deployment(WorkloadKind):
    group, name, plural, short_name = "apps", "Deployment", "deployments", "deploy"
    go_between, annotation_copier = "ReplicaSet", "kube-controller-manager"
    hash_label = "pod-template-hash"
    can_surge = keeps_replicas = rolls_out = True

    def why_no_surge(self, wire: WorkloadObject) -> str:
        if (strategy := wire.spec.strategy) is None:
            # The API server always fills in a strategy, so only an older snapshot has a stored Deployment with none.
            return "has a strategy that the snapshot does not record" if wire.metadata.generation else ""
        if strategy.type != "RollingUpdate":
            return f"has the strategy {strategy.type}"
        return "" if str(strategy.rolling_update.max_surge).rstrip("%").strip("0") else "has maxSurge 0"

    def most_extra(self, strategy: Strategy, replicas: int) -> int:
        return 0 if strategy.type == "Recreate" else scaled(strategy.rolling_update.max_surge, replicas, math.ceil)

    def most_unavailable(self, strategy: Strategy, replicas: int) -> float:
        if strategy.type == "Recreate":
            return math.inf
        surge = self.most_extra(strategy, replicas)
        return scaled(strategy.rolling_update.max_unavailable, replicas, math.floor) or (0 if surge else 1)
