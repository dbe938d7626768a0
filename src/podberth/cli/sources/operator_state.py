"""Reading the operator's state from a cluster: from the leader's report, or else from the operator's Deployment."""

from msgspec.structs import replace

from podberth.cli.errors import CommandError
from podberth.cli.sources.installation import find_own_namespace, read_leader
from podberth.inspection.inventory import Inventory
from podberth.inspection.operator_state import OperatorState, only_installation
from podberth.kube.client import Client
from podberth.kube.errors import ApiError
from podberth.model import names


async def read_operator(client: Client, inventory: Inventory) -> OperatorState:
    """Call it once the Deployments and policies are read. Whatever RBAC forbids here is no gap."""
    namespace = await find_own_namespace(client)
    deployed = inventory.installations.get(namespace) or OperatorState(namespace)
    if namespace == names.OWN_NAMESPACE and namespace not in inventory.installations:
        deployed = only_installation(inventory.installations, inventory.gaps)  # That may only have been the default.
    try:
        leader = await read_leader(client, deployed.namespace)
    except ApiError:
        return deployed
    except CommandError:
        # There is no Lease. With no policy either, whoever asks wants to know what podberth would do.
        if not (inventory.objects["PlacementPolicy"] or inventory.objects["ClusterPlacementPolicy"]):
            return deployed
        leader = None
    if leader is None:
        return replace(deployed, outage=f"no leader is working in namespace {deployed.namespace}", is_assumed=False)
    if (report := leader.report) is None:
        return deployed
    webhook = report.webhook
    outage = f"the webhook is unavailable: {webhook.message}" if webhook and webhook.message else ""
    may_evict = report.max_evictions_per_minute > 0
    return OperatorState(deployed.namespace, report.dry_run, may_evict, report.surges, outage, is_assumed=False)
