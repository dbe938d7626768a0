"""Keeping replicas down between `podberth uninstall` and the deletion of the manifests, but not past a new install.

In that time the kubelet may restart a replica, and the ReplicaSet may replace one. So the uninstall marks the Lease
with the generation of podberth's Deployment, whose replicas lead only once that has changed, as after a rollout
restart. Applying the same manifests changes no generation. So the uninstall also removes an annotation that they
declare on the webhook configuration, and its return is an install too.
"""

from collections.abc import Mapping

from podberth.kube import resources
from podberth.kube.client import Client, Json
from podberth.operator.runtime.settings import NAME, Settings

UNINSTALLED = "podberth.dev/uninstalled-deployment"
INSTALLED = "podberth.dev/installed"


async def uninstall_mark(client: Client, namespace: str) -> dict[str, str]:
    """The annotation for the Lease. Empty if the Deployment is gone, or on its way out."""
    metadata = await _own_deployment(client, namespace)
    return {UNINSTALLED: "{uid}/{generation}".format_map(metadata)} if metadata else {}


async def lease_owners(client: Client, namespace: str) -> list[Json]:
    """No manifest declares the Lease, since Argo CD refuses to sync one. It is collected with the Deployment."""
    metadata = await _own_deployment(client, namespace)
    return [{"apiVersion": "apps/v1", "kind": "Deployment", "name": NAME, "uid": metadata["uid"]}] if metadata else []


async def is_installed(client: Client, settings: Settings, lease_annotations: Mapping[str, str]) -> bool:
    if not settings.own_deployment:
        return True
    if not (mark := await uninstall_mark(client, settings.namespace)):
        return False
    return mark[UNINSTALLED] != lease_annotations.get(UNINSTALLED) or await is_installed_again(client, settings)


async def is_installed_again(client: Client, settings: Settings) -> bool:
    """It reads no watch, which might not yet show that the uninstall removed the annotation."""
    return (
        settings.own_deployment
        and says_installed(await client.get(resources.WEBHOOK_CONFIGURATIONS, "", NAME) or {})
        and bool(await _own_deployment(client, settings.namespace))
    )


def says_installed(configuration: Json) -> bool:
    return INSTALLED in configuration.get("metadata", {}).get("annotations", ())


async def _own_deployment(client: Client, namespace: str) -> Json:
    metadata: Json = (await client.get(resources.DEPLOYMENTS, namespace, NAME) or {}).get("metadata", {})
    return {} if "deletionTimestamp" in metadata else metadata
