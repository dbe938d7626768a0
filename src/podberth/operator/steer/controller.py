"""Keeps each steered DaemonSet's node labels, and its template, as the steering pass decides.

Labels are written before the template needs them, and removed after it has stopped, so that no daemon goes by mistake.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import structlog

from podberth.decisions.changes import daemon_set_changed, pod_moved, policy_changed, versions
from podberth.decisions.matching import named_daemon_sets, steering_policies
from podberth.decisions.steer.choice import labelled_nodes
from podberth.decisions.steer.opt_in import OptIns, Steering, find_daemon_set, has_key, steer_key
from podberth.decisions.steer.steering_pass import Decision, SteeringPass
from podberth.decisions.steer.template import Template, current_template, unsteered_template
from podberth.kube import resources
from podberth.kube.client import MERGE_PATCH, METADATA_ONLY_LIST
from podberth.kube.errors import ApiError, KubeError, ignoring
from podberth.kube.workqueue import run_together
from podberth.model import names
from podberth.model.constraints import RuntimeClass
from podberth.model.decoding import decode_daemon_set
from podberth.model.objects import DaemonSet, Namespace, Node, Pod
from podberth.model.policy import Policy
from podberth.operator.runtime import evidence
from podberth.operator.runtime.context import Context
from podberth.operator.steer.node_labels import write_labels
from podberth.operator.steer.reports import SteeringReports
from podberth.operator.steer.triggers import Triggers, changed_keys
from podberth.scheduling.node_index import NodeSet

log = structlog.get_logger()

_BATCH = 200  # After this many writes the choice is made again, so that it never gets stale.
_ECHO_SECONDS = 2.0
_SETTLE_SECONDS = 1.0  # The DaemonSet controller's own watch needs this time to show it the labels.
_UNREAD_SECONDS = 30.0
_OPT_INS = ""  # This key in the queue asks for the opt-ins to be worked out again.


class TemplateNotChanged(KubeError):
    """The webhook did not act on a DaemonSet that was sent through it."""


@dataclass
class _Progress:
    labelled_at: float = 0.0
    confirmed_at: float = 0.0
    surplus_since: dict[str, float] = field(default_factory=dict)  # When each node's label became surplus.


class SteeringController:
    """Owns the steering pass, its queues, and how far each DaemonSet's label writes have come."""

    def __init__(self, context: Context) -> None:
        self._context, self._cluster = context, context.cluster
        self._queue = context.queue("steer", self._reconcile, workers=32, max_backoff=10)
        self._confirmations = context.queue("steer-confirm", self._confirm, workers=32)
        self._reports = SteeringReports(context, self._current_opt_ins)
        self._pass = SteeringPass(self._cluster, context.settings.steering, on_change=self._on_choice)
        self._opt_ins_outdated = True
        # The triggers may lag behind the opt-ins, because every DaemonSet whose opt-in changes is decided again anyway.
        self._triggers = Triggers(self._pass.opt_ins, self._cluster)
        self._progress: dict[str, _Progress] = {}
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Node, self._on_node)
        context.cache.listen(DaemonSet, self._on_daemon_set)
        context.cache.listen(Namespace, self._on_namespace)
        context.cache.listen(Policy, self._on_policy)
        context.cache.listen(RuntimeClass, lambda _old, _new: self._outdate_opt_ins())

    async def run(self) -> None:
        self._outdate_opt_ins()
        self._reconsider(steer_key(*name) for name in self._cluster.daemon_sets)
        self._reconsider(key for key in self._cluster.nodes.by_key if key.startswith(names.STEER_PREFIX))
        await run_together(self._queue.run(), self._confirmations.run(), self._reports.run())

    def _current_opt_ins(self) -> OptIns:
        if self._opt_ins_outdated:
            before = self._pass.opt_ins
            self._pass.refresh_opt_ins()
            self._triggers, self._opt_ins_outdated = Triggers(self._pass.opt_ins, self._cluster), False
            for key in changed_keys(before, self._pass.opt_ins):
                self._reconsider((key, *self._triggers.dependants(key)))
                self._reports.refresh(key)
        return self._pass.opt_ins

    def _outdate_opt_ins(self) -> None:
        self._opt_ins_outdated = True
        self._queue.add(_OPT_INS)

    def _reconsider(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._pass.invalidate(key)
            self._queue.add(key)

    def _on_choice(self, key: str) -> None:
        self._reconsider(self._triggers.dependants(key))

    def _on_daemon_set(self, old: DaemonSet | None, new: DaemonSet | None) -> None:
        daemon_set = versions(old, new)[-1]
        key = steer_key(daemon_set.namespace, daemon_set.name)
        if daemon_set_changed(old, new):
            listed = key in self._pass.opt_ins.steered or key in self._pass.opt_ins.notes
            if listed or daemon_set.annotations.steer is not None or steering_policies(daemon_set, self._cluster):
                self._outdate_opt_ins()
        self._queue.add(key)

    def _on_policy(self, old: Policy | None, new: Policy | None) -> None:
        named = {name for policy in versions(old, new) for name in named_daemon_sets(policy)}
        if named and policy_changed(old, new):
            self._outdate_opt_ins()
            self._reconsider(steer_key(home, name) for home, name in self._cluster.daemon_sets if name in named)

    def _on_namespace(self, old: Namespace | None, new: Namespace | None) -> None:
        name = versions(old, new)[0].name
        if any(home == name for home, _ in self._cluster.daemon_sets):
            self._outdate_opt_ins()
        self._reconsider(self._triggers.selecting_namespaces)

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if self._pass.opt_ins.steered and pod_moved(old, new):
            for pod in versions(old, new):
                self._reconsider(self._triggers.for_pod(pod))
                if key := self._triggers.owner(pod):
                    self._reconsider((key,))
                    self._reports.refresh(key)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        self._reconsider(self._triggers.for_node(old, new))

    async def _reconcile(self, key: str) -> None:
        await self._context.cache.until_live()
        steering = self._current_opt_ins().steered.get(key)
        if key == _OPT_INS:
            return
        try:
            await (self._steer(steering) if steering else self._wind_down(key))
        except (ApiError, TemplateNotChanged) as error:
            self._reports.failed(key, error)
            raise
        self._reports.succeeded(key)

    async def _steer(self, steering: Steering) -> None:
        decision = self._pass.decide(steering.daemon_set, time.monotonic())
        key, choice = steering.key, decision.choice
        progress = self._progress.setdefault(key, _Progress())
        if choice.recheck_at is not None and choice.recheck_at < math.inf:
            self._queue.add_after(key, choice.recheck_at - time.monotonic())
        self._reports.update(key, choice)
        if not self._context.settings.dry_run and await self._label(key, choice.nodes, progress):
            await self._inject(steering, decision, progress)

    async def _label(self, key: str, chosen: NodeSet, progress: _Progress) -> bool:
        """Returns whether there was nothing to write."""
        nodes, now = self._cluster.nodes, time.monotonic()
        missing = list(islice(nodes.names(chosen & ~labelled_nodes(key, self._cluster)), _BATCH))
        surplus = nodes.names(nodes.by_key.get(key, 0) & ~chosen)
        progress.surplus_since = {name: progress.surplus_since.get(name, now) for name in surplus}
        leaving = [name for name, since in progress.surplus_since.items() if since < progress.confirmed_at]
        if len(leaving) < len(progress.surplus_since):
            self._confirmations.add(key)
        try:
            if missing:
                await self._write(key, missing, present=True)
        finally:
            if missing:
                progress.labelled_at = time.monotonic()
            # A node that cannot be labelled must not keep the daemon on nodes that it should leave.
            if leaving := leaving[:_BATCH]:
                for name in leaving:
                    del progress.surplus_since[name]  # A second attempt must confirm the watches again.
                await self._write(key, leaving, present=False)
        return not (missing or leaving)

    async def _confirm(self, key: str) -> None:
        """Confirm the watches before a label is removed, since a stalled one could hide a reason to keep it."""
        asked_at = time.monotonic()
        progress = self._progress.get(key)
        if progress and any(since >= progress.confirmed_at for since in progress.surplus_since.values()):
            await self._context.cache.confirm(lambda: self._evidence(key))
            progress.confirmed_at = asked_at
        self._queue.add(key)

    def _evidence(self, key: str) -> Iterable[evidence.Evidence]:
        if not (steering := self._current_opt_ins().steered.get(key)):
            return [evidence.Evidence(resources.DAEMON_SETS)]
        terms = steering.rules.affinity_terms + steering.rules.anti_affinity_terms
        return evidence.of_steering(steering.daemon_set.namespace, terms, self._cluster)

    async def _write(self, key: str, batch: list[str], *, present: bool) -> None:
        cache, nodes = self._context.cache, self._cluster.nodes
        await write_labels(self._context.client, key, batch, present=present, go_on=lambda: present or cache.live)
        log.info("nodes labelled" if present else "nodes unlabelled", key=key, nodes=batch[:10], count=len(batch))

        def echoed() -> bool:
            wrong = ~labelled_nodes(key, self._cluster) if present else nodes.by_key.get(key, 0)
            return not nodes.set_of(batch) & wrong

        await cache.until(echoed, _ECHO_SECONDS)
        self._queue.add(key)

    async def _inject(self, steering: Steering, decision: Decision, progress: _Progress) -> None:
        daemon_set = self._cluster.daemon_sets.get((steering.daemon_set.namespace, steering.daemon_set.name))
        if not daemon_set or daemon_set.terminating:
            return
        if decision.postponed or current_template(daemon_set) == decision.template:
            return
        if not has_key(daemon_set) and (wait := progress.labelled_at + _SETTLE_SECONDS - time.monotonic()) > 0:
            self._queue.add_after(steering.key, wait)
            return
        await self._send_through_webhook(daemon_set, decision.template)

    async def _wind_down(self, key: str) -> None:
        """The key leaves the template first, and the labels go once the DaemonSet controller has seen that."""
        self._pass.forget(key)
        self._reports.update(key, None)
        if self._context.settings.dry_run:
            self._progress.pop(key, None)
            return
        daemon_set = find_daemon_set(key, self._cluster)
        if daemon_set and current_template(daemon_set) != (wanted := unsteered_template(daemon_set)):
            await self._send_through_webhook(daemon_set, wanted)
        elif not self._cluster.nodes.by_key.get(key):
            self._progress.pop(key, None)
        elif not daemon_set and await self._exists_unread(key):
            self._queue.add_after(key, _UNREAD_SECONDS)
        elif not daemon_set or daemon_set.observed:
            await self._label(key, 0, self._progress.setdefault(key, _Progress()))

    async def _exists_unread(self, key: str) -> bool:
        """A DaemonSet that cannot be decoded is not in the index, but still needs its labels."""
        listed = await self._context.client.list(resources.DAEMON_SETS, accept=METADATA_ONLY_LIST)
        return any(steer_key(item["metadata"]["namespace"], item["metadata"]["name"]) == key for item in listed)

    async def _send_through_webhook(self, daemon_set: DaemonSet, wanted: Template) -> None:
        """Only an annotation is patched. A field that the webhook sets has no manager, so Helm meets no conflict."""
        patch = {
            "metadata": {"resourceVersion": daemon_set.version, "annotations": {names.STEER_KEY: wanted.key or None}}
        }
        path = resources.DAEMON_SETS.path(daemon_set.namespace, daemon_set.name)
        with ignoring(404, 409):  # The watch brings the newer state.
            reply = await self._context.client.request("PATCH", path, body=patch, content_type=MERGE_PATCH)
            if current_template(decode_daemon_set(reply.body)) != wanted:
                raise TemplateNotChanged(
                    "the webhook did not change the template; check that the API server can call it"
                )
            log.info("template changed", daemonset=str(daemon_set), steered=bool(wanted.key))
            key = (daemon_set.namespace, daemon_set.name)
            await self._context.cache.until(lambda: self._cluster.daemon_sets.get(key) is not daemon_set, _ECHO_SECONDS)
