"""Releasing gated pods while a watch is down or nobody leads. Every replica does so, without the Lease."""

import asyncio
from contextlib import suppress

import msgspec

from podberth.decisions.place.placement import Stage, patience, place
from podberth.decisions.place.pools import waits_only_for_a_pool
from podberth.decisions.place.traces import placing_keys
from podberth.decisions.pools.rules import PoolChoice, pooling_policy
from podberth.kube import resources
from podberth.kube.errors import KubeError
from podberth.kube.lease import Elector
from podberth.model import names
from podberth.model.decoding import DECODERS
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.policy import Policy
from podberth.operator.place.gate import release, release_bare
from podberth.operator.runtime.context import Context, Key

_EVERY_SECONDS = 2.0
_LIST_SECONDS = 30.0
# The API server answers this from its cache, by an index.
_UNBOUND = {"labelSelector": names.PLACED_LABEL, "fieldSelector": "spec.nodeName=", "resourceVersion": "0"}


class OverdueReleases:
    """Reads the gated pods and their policies anew, since the watch that is down may be theirs."""

    def __init__(self, context: Context, elector: Elector) -> None:
        self._context, self._elector = context, elector

    async def run(self) -> None:
        cache = self._context.cache
        while True:
            # A replica follows the Lease only once it has synced, so it takes a second look to be sure.
            had_no_leader = self._has_no_leader
            await asyncio.sleep(_EVERY_SECONDS)
            is_blind = any(each.error and each.seconds_lost > _EVERY_SECONDS for each in cache.informers)
            if is_blind or (had_no_leader and self._has_no_leader):
                with suppress(KubeError):  # The watch reports what is wrong with the connection.
                    await self._release_overdue(await self._gated_pods())

    @property
    def _has_no_leader(self) -> bool:
        return self._context.cache.synced and not (self._elector.expects_leader or self._elector.dismissed.is_set())

    async def _gated_pods(self) -> list[Pod]:
        pods: list[Pod] = []

        def take(raw: msgspec.Raw) -> None:
            with suppress(ValueError):
                pods.append(decode_pod(raw))

        await self._context.client.list_each(resources.PODS, take, params=_UNBOUND, seconds=_LIST_SECONDS)
        return [pod for pod in pods if pod.gated and not pod.terminating]

    async def _release_overdue(self, pods: list[Pod]) -> None:
        context = self._context
        read = {key: await self._policy(key) for key in {key for pod in pods for key in placing_keys(pod)}}
        for pod in pods:
            found = [read[key] for key in placing_keys(pod)]
            policies = [each for each in found if isinstance(each, Policy) and each.active]
            is_in_doubt = not found or any(isinstance(each, Exception) for each in found)
            waits = (policies or is_in_doubt) and not waits_only_for_a_pool(pod, policies)
            if waits and context.clock() < pod.created + patience(policies):
                continue
            try:
                policies = [] if context.settings.dry_run else policies
                # Nobody can count the pods now, so any pool will do, and the rule Pools mends the split later.
                pool = PoolChoice(policy, None) if (policy := pooling_policy(policies)) else None
                now, unwatched = context.clock(), context.cache.unwatched
                outcome = place(pod, policies, context.cluster, Stage.RELEASE, now, pool=pool, unwatched=unwatched)
                await release(context, pod, outcome)
            except Exception as error:  # One bad pod must not keep the others gated.
                with suppress(KubeError):
                    await release_bare(context, pod, f"could not be written: {error}")

    async def _policy(self, key: Key) -> object:
        """The policy, or None if it or its CRD was deleted, or the error that hides which."""
        resource = resources.POLICIES if key[0] else resources.CLUSTER_POLICIES
        try:
            body = await self._context.client.get(resource, *key)
            return body and DECODERS[resource.kind](msgspec.json.encode(body))
        except (KubeError, ValueError) as error:
            return self._context.cluster.policies.by_key.get(key, error)
