"""Keeps the deletion costs of ReplicaSets' pods such that a scale-in keeps their split over pools."""

from podberth.decisions.changes import pod_changed, policy_changed, relabelled_keys, versions
from podberth.decisions.matching import match_policies, selected_pods
from podberth.decisions.place.traces import cost_annotations
from podberth.decisions.pools.deletion_costs import deletion_costs, may_be_given_a_cost, outgoing
from podberth.decisions.pools.rules import pooling_policy
from podberth.decisions.pools.split import Split
from podberth.kube import resources
from podberth.kube.errors import ignoring
from podberth.kube.workqueue import Pacer, run_together
from podberth.model.objects import Namespace, Node, Pod
from podberth.model.policy import Policy
from podberth.model.workloads import kind_of
from podberth.operator.runtime.context import Context, Key

_SETTLE_SECONDS = 0.2  # A ReplicaSet has replaced a pod by then, so the costs need not close the gap.


class DeletionCosts:
    """Owns the ReplicaSets of each workload that has pools, or still has podberth's costs."""

    def __init__(self, context: Context) -> None:
        self._context, self._cluster = context, context.cluster
        self._queue = context.queue("deletion-costs", self._reconcile, workers=2)
        self._revisions: dict[Key, set[str]] = {}
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Policy, self._on_policy)
        context.cache.listen(Node, self._on_node)
        context.cache.listen(Namespace, self._on_namespace)

    async def run(self) -> None:
        if not self._context.settings.dry_run:
            await run_together(self._queue.run(), self._catch_up())

    async def _catch_up(self) -> None:
        pacer = Pacer()
        for namespace in self._cluster.pods.namespaces():
            self._note_all_in(namespace)
            await pacer.breathe()

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if pod_changed(old, new) or (old and new and old.deletion_cost != new.deletion_cost):
            for pod in versions(old, new):
                self._note(pod)

    def _on_policy(self, old: Policy | None, new: Policy | None) -> None:
        for policy in versions(old, new) if policy_changed(old, new) else ():
            for pod in selected_pods(policy, self._cluster) if policy.pools else ():
                self._note(pod)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        if self._revisions and relabelled_keys(old, new):
            for pod in self._cluster.pods.on_node(versions(old, new)[0].name):
                self._note(pod)

    def _on_namespace(self, old: Namespace | None, new: Namespace | None) -> None:
        if self._cluster.policies.with_pools:
            self._note_all_in(versions(old, new)[0].name)

    def _note_all_in(self, namespace: str) -> None:
        for pod in self._cluster.pods.in_namespace(namespace):
            self._note(pod)

    def _note(self, pod: Pod) -> None:
        policies, controller = self._cluster.policies, pod.shared.controller
        if not (pod.deletion_cost.is_podberths or policies.with_pools) or not controller:
            return
        is_concerned = pod.deletion_cost.is_podberths or pooling_policy(policies.candidates(pod))
        if is_concerned and kind_of(controller).is_go_between:
            # The revisions of a workload differ only in the hash that ends their names.
            key = pod.namespace, controller.name.rpartition("-")[0] or controller.name
            self._revisions.setdefault(key, set()).add(controller.uid)
            self._queue.add_after(key, _SETTLE_SECONDS)

    async def _reconcile(self, key: Key) -> None:
        await self._context.cache.until_live()
        uids = self._revisions.pop(key, set())
        found = {uid: [p for p in self._cluster.pods.controlled_by(key[0], uid) if not p.terminating] for uid in uids}
        if revisions := {uid: pods for uid, pods in found.items() if pods}:
            self._revisions[key] = set(revisions)
        leaving, costs = outgoing(revisions), dict[Pod, int]()
        for uid, pods in revisions.items():
            matched = match_policies(pods[0], self._cluster)
            if policy := pooling_policy(matched.placing):
                costs |= deletion_costs(Split(policy, pods[0], self._cluster), is_outgoing=uid in leaving)
            elif not matched.undecided:
                costs |= dict.fromkeys(pods, 0)
        # Those that must outlast the others come first, in case a scale-in does not wait for the rest.
        for pod, cost in sorted(costs.items(), key=lambda item: -item[1]):
            if cost != pod.deletion_cost.value and may_be_given_a_cost(pod):
                await self._write(key, pod, cost)

    async def _write(self, key: Key, pod: Pod, cost: int) -> None:
        annotations = {name: value or None for name, value in cost_annotations(cost).items()}
        patch = {"metadata": {"resourceVersion": pod.version, "annotations": annotations}}
        with ignoring(404, 409):
            await self._context.client.patch(resources.PODS, pod.namespace, pod.name, patch)
        self._queue.add_after(key, _SETTLE_SECONDS)
