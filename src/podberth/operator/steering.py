"""Keeps each steered DaemonSet's node labels, and its template, as decided. The order of the writes is the safety."""

import time
from dataclasses import dataclass, field
from itertools import islice

import structlog

from podberth.decisions.roster import (
    Roster,
    Steering,
    draw_roster,
    find_daemon_set,
    has_key,
    picks_pod,
    steer_key,
    watches,
)
from podberth.decisions.steer import Choice, Timers, choose, is_daemon_of, labelled_nodes, would_strand
from podberth.decisions.template import Template, current_template, steered_template, unsteered_template
from podberth.kube import resources
from podberth.kube.client import MERGE_PATCH, METADATA_ONLY_LIST
from podberth.kube.errors import KubeError
from podberth.kube.workqueue import run_together
from podberth.model import names
from podberth.model.decoding import decode_daemon_set
from podberth.model.objects import DaemonSet, Namespace, Node, Pod
from podberth.model.policy import Policy
from podberth.operator.changes import daemon_set_changed, node_state_changed, pod_moved, policy_changed, versions
from podberth.operator.context import Context
from podberth.operator.node_labels import write_labels
from podberth.operator.steering_reports import SteeringReports

log = structlog.get_logger()

_BATCH = 200  # Then the choice is made again, so that a long run of writes does not act on old news.
_ECHO_SECONDS = 2.0
_SETTLE_SECONDS = 1.0  # For the DaemonSet controller's own watch to show it the labels.


class TemplateNotChanged(KubeError):
    """The webhook did not act on a DaemonSet that was sent through it."""


@dataclass
class _Progress:
    timers: Timers = field(default_factory=dict)
    labelled_at: float = 0.0
    doomed: set[str] = field(default_factory=set)  # Nodes whose label should go.
    confirmed: set[str] = field(default_factory=set)  # Those that were doomed before the watches were last confirmed.


class SteeringController:
    def __init__(self, context: Context) -> None:
        self._context, self._cluster = context, context.cluster
        self._queue = context.queue("steer", self._reconcile, workers=32, max_backoff=10)
        self._confirmations = context.queue("steer-confirm", self._confirm, workers=32)
        self._reports = SteeringReports(context, self._current_roster)
        self._roster: Roster | None = None
        self._progress: dict[str, _Progress] = {}
        self._claimed: dict[str, int] = {}
        context.cache.listen(Pod, self._on_pod)
        context.cache.listen(Node, self._on_node)
        context.cache.listen(DaemonSet, self._on_daemon_set)
        context.cache.listen(Namespace, lambda _old, _new: self._start_over())
        context.cache.listen(Policy, lambda old, new: self._start_over() if policy_changed(old, new) else None)

    async def run(self) -> None:
        self._start_over()
        for key in self._cluster.nodes.by_key:
            if key.startswith(names.STEER_PREFIX):
                self._queue.add(key)
        await run_together(self._queue.run(), self._confirmations.run(), self._reports.run())

    def _current_roster(self) -> Roster:
        self._roster = self._roster or draw_roster(self._cluster, self._context.settings.steering)
        return self._roster

    def _start_over(self) -> None:
        self._roster = None
        for daemon_set in sorted(self._cluster.daemon_sets.values(), key=lambda d: (d.created, d.namespace, d.name)):
            self._queue.add(steer_key(daemon_set.namespace, daemon_set.name))

    def _on_daemon_set(self, old: DaemonSet | None, new: DaemonSet | None) -> None:
        if daemon_set_changed(old, new):
            self._start_over()
        daemon_set = versions(old, new)[0]
        self._queue.add(steer_key(daemon_set.namespace, daemon_set.name))

    def _on_pod(self, old: Pod | None, new: Pod | None) -> None:
        if pod_moved(old, new):
            for key, steering in self._current_roster().steered.items():
                for pod in versions(old, new):
                    if is_daemon_of(pod, steering.daemon_set) or (pod.node and picks_pod(steering, pod, self._cluster)):
                        self._queue.add(key)

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        before, after = (node.labels if node else {} for node in (old, new))
        changed = {key for key, _ in before.items() ^ after.items()}
        ours = {key for key in changed if key.startswith(names.STEER_PREFIX)}
        steered = self._current_roster().steered
        if not (old and new):
            self._claimed.clear()  # A node's place in the sets is used again.
        everything = not (old and new) or changed != ours or node_state_changed(old, new)
        for key, steering in steered.items():
            if everything or any(watches(steering, steered[other], self._cluster) for other in ours & steered.keys()):
                self._queue.add(key)
        for key in ours:
            self._queue.add(key)

    async def _reconcile(self, key: str) -> None:
        await self._context.cache.until_live()
        roster = self._current_roster()
        steering = roster.steered.get(key)
        if steering is None:
            self._claimed.pop(key, None)
            self._reports.update(key, None)
            if not self._context.settings.dry_run:
                await self._wind_down(key)
            return
        progress, now = self._progress.setdefault(key, _Progress()), time.monotonic()
        choice = choose(steering, roster, self._cluster, progress.timers, now, self._claimed)
        progress.timers, self._claimed[key] = choice.timers, choice.nodes
        if choice.recheck_at is not None and choice.recheck_at != float("inf"):
            self._queue.add_after(key, choice.recheck_at - now)
        self._reports.update(key, choice)
        if not self._context.settings.dry_run and await self._label(key, choice.nodes, progress):
            await self._inject(steering, choice, progress)

    async def _label(self, key: str, chosen: int, progress: _Progress) -> bool:
        """Returns whether every chosen node had its label already."""
        nodes = self._cluster.nodes
        missing = list(islice(nodes.names(chosen & ~labelled_nodes(key, self._cluster)), _BATCH))
        progress.doomed = set(nodes.names(nodes.by_key.get(key, 0) & ~chosen))
        progress.confirmed &= progress.doomed
        if progress.doomed - progress.confirmed:
            self._confirmations.add(key)
        try:
            if missing:
                await self._write(key, missing, present=True)
                progress.labelled_at = time.monotonic()
        finally:
            # A node that cannot be labelled must not keep the daemon on nodes that it should leave.
            if leaving := list(islice(progress.confirmed, _BATCH)):
                progress.confirmed.difference_update(leaving)
                await self._write(key, leaving, present=False)
        return not missing

    async def _confirm(self, key: str) -> None:
        """A label is removed only on evidence that no stalled watch could be hiding the answer to."""
        if progress := self._progress.get(key):
            doomed = set(progress.doomed)
            await self._context.cache.confirm()
            progress.confirmed |= doomed
            self._queue.add(key)

    async def _write(self, key: str, batch: list[str], *, present: bool) -> None:
        cache, nodes = self._context.cache, self._cluster.nodes
        await write_labels(self._context.client, key, batch, present=present, go_on=lambda: present or cache.live)
        log.info("nodes labelled" if present else "nodes unlabelled", key=key, nodes=batch[:10], count=len(batch))

        def echoed() -> bool:
            wrong = ~labelled_nodes(key, self._cluster) if present else nodes.by_key.get(key, 0)
            return not nodes.set_of(batch) & wrong

        await cache.until(echoed, _ECHO_SECONDS)
        self._queue.add(key)

    async def _inject(self, steering: Steering, choice: Choice, progress: _Progress) -> None:
        daemon_set = self._cluster.daemon_sets.get((steering.daemon_set.namespace, steering.daemon_set.name))
        if steering is not self._current_roster().steered.get(steering.key) or not daemon_set or daemon_set.terminating:
            return
        wanted = steered_template(steering)
        if current_template(daemon_set) == wanted or would_strand(daemon_set, choice, self._cluster):
            return
        if not has_key(daemon_set) and (wait := progress.labelled_at + _SETTLE_SECONDS - time.monotonic()) > 0:
            self._queue.add_after(steering.key, wait)
            return
        await self._send_through_webhook(daemon_set, wanted)

    async def _wind_down(self, key: str) -> None:
        """The key leaves the template first, and the labels go once the DaemonSet controller has seen that."""
        daemon_set = find_daemon_set(key, self._cluster)
        if daemon_set and current_template(daemon_set) != (wanted := unsteered_template(daemon_set)):
            await self._send_through_webhook(daemon_set, wanted)
        elif not self._cluster.nodes.by_key.get(key):
            self._progress.pop(key, None)
        elif daemon_set.observed if daemon_set else not await self._exists_unread(key):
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
        reply = await self._context.client.request("PATCH", path, body=patch, content_type=MERGE_PATCH)
        if current_template(decode_daemon_set(reply.body)) != wanted:
            raise TemplateNotChanged(f"the webhook did not change the template of DaemonSet {daemon_set}")
        log.info("template changed", daemonset=str(daemon_set), steered=bool(wanted.key))
        key = (daemon_set.namespace, daemon_set.name)
        await self._context.cache.until(lambda: self._cluster.daemon_sets.get(key) is not daemon_set, _ECHO_SECONDS)
