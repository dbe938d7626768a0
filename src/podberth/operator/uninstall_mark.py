"""Keeping a replica that starts during or after an uninstall from setting everything up again.

Between `podberth uninstall` and the deletion of the manifests, the kubelet may restart a replica and the ReplicaSet may
replace one. So the uninstall marks the Lease with the generation of podberth's Deployment, and that Deployment's
replicas lead only once it has changed, as it does with `kubectl rollout restart`.
"""

from collections.abc import Mapping

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.operator.runtime.settings import NAME, Settings

UNINSTALLED = "podberth.dev/uninstalled-deployment"


async def uninstall_mark(client: Client, namespace: str) -> dict[str, str]:
    """The annotation for the Lease. Empty if the Deployment is gone, or on its way out."""
    deployment = await client.get(resources.DEPLOYMENTS, namespace, NAME)
    if not deployment or "deletionTimestamp" in deployment["metadata"]:
        return {}
    return {UNINSTALLED: "{uid}/{generation}".format_map(deployment["metadata"])}


async def is_installed(client: Client, settings: Settings, lease_annotations: Mapping[str, str]) -> bool:
    if not settings.own_deployment:
        return True
    mark = await uninstall_mark(client, settings.namespace)
    return bool(mark) and mark[UNINSTALLED] != lease_annotations.get(UNINSTALLED)
