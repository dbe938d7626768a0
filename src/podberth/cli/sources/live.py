"""Reading a cluster, with reads only. What RBAC forbids becomes a gap, not a failure."""

import asyncio
import time
from collections.abc import Callable

import msgspec

from podberth.cli.errors import CommandError
from podberth.cli.progress import Progress
from podberth.cli.sources.items import RESOURCES, add_item, add_owner
from podberth.cli.sources.operator_state import read_operator
from podberth.cli.sources.reader_role import how_to_get_access
from podberth.inspection.inventory import Inventory, qualified
from podberth.kube import resources
from podberth.kube.client import JSON, METADATA_ONLY_LIST, Client
from podberth.kube.config import Connection, connection_from
from podberth.kube.discovery import discover
from podberth.kube.errors import ApiError, ConfigError, KubeError
from podberth.kube.flags import ConnectionFlags
from podberth.kube.resources import Resource
from podberth.model.constraints import OPTIONAL_KINDS
from podberth.model.objects import OwnerRef
from podberth.model.workloads import kind_named

Keep = Callable[[Resource, msgspec.Raw], None]


def read_cluster(
    flags: ConnectionFlags,
    namespace: str | None,
    inventory: Inventory,
    progress: Progress,
    keep: Keep | None = None,
) -> str:
    """Returns the namespace in effect. `keep` is given every object that could be read."""
    try:
        connection = connection_from(flags)
    except ConfigError as error:
        raise CommandError(f"{error}" + ("" if keep else ", or read a file with --snapshot")) from error
    namespace, inventory.source = namespace or connection.namespace, connection.name
    try:
        asyncio.run(_read(connection, namespace, inventory, progress, keep))
    except KubeError as error:
        raise CommandError(str(error)) from error
    return namespace


async def _read(
    connection: Connection, namespace: str, inventory: Inventory, progress: Progress, keep: Keep | None
) -> None:
    await connection.access()  # A plugin's prompt must come before the progress line, which would paint over it.
    async with Client(connection, patient=True) as client:
        reader = _Reader(client, namespace, inventory, progress, keep)
        for resource in RESOURCES.values():
            await reader.read(resource)
        inventory.now = inventory.read_at = time.time()
        await reader.read_owners()
        inventory.operator = await read_operator(client, inventory)
        if reader.was_refused:
            inventory.gaps.append(await how_to_get_access(client))


class _Reader:
    """Fills one inventory, and notes there which kinds were listed and which were forbidden."""

    def __init__(
        self, client: Client, namespace: str, inventory: Inventory, progress: Progress, keep: Keep | None
    ) -> None:
        self._client, self._namespace, self._inventory = client, namespace, inventory
        self._progress, self._keep = progress, keep
        self.was_refused = False

    async def read(self, resource: Resource) -> None:
        if await self._list(resource, ""):
            self._inventory.listed.add(qualified(resource.kind, resource.group))
            return
        at_home = resource.namespaced and await self._list(resource, self._namespace)
        if resource == resources.NODES or (resource == resources.PODS and not at_home):
            raise CommandError(
                f"listing {resource.plural} is forbidden, and nothing can be said without them. "
                f"Ask for a file from `podberth snapshot`, or for access: {await how_to_get_access(self._client)}"
            )
        # Other owners are a gap only if a policy depends on them.
        is_optional = resource.kind in OPTIONAL_KINDS or kind_named(resource.kind).is_custom
        if resource in RESOURCES.values() and not is_optional:
            where = f" outside namespace {self._namespace}" if at_home else ""
            self._inventory.gaps.append(f"listing {resource.plural} is forbidden{where}")
            self.was_refused = True

    async def read_owners(self) -> None:
        tried = {(resource.group, resource.kind) for resource in RESOURCES.values()}
        while wanted := sorted(self._unread_owners(tried).items()):
            for kind, owner in wanted:
                tried.add(kind)
                try:
                    resource = await discover(self._client, owner.api_version, owner.kind)
                except ApiError:
                    continue
                if resource:
                    await self.read(resource)
                else:
                    self._inventory.listed.add(qualified(owner.kind, owner.group))

    def _unread_owners(self, tried: set[tuple[str, str]]) -> dict[tuple[str, str], OwnerRef]:
        owners = (owner for owner in self._inventory.owners() if owner.group in self._inventory.owner_groups)
        return {(owner.group, owner.kind): owner for owner in owners if (owner.group, owner.kind) not in tried}

    async def _list(self, resource: Resource, namespace: str) -> bool:
        """Returns whether it was allowed."""
        in_full, count = resource in RESOURCES.values(), 0

        def take(raw: msgspec.Raw) -> None:
            nonlocal count
            count += 1
            if not count % 1000:
                self._progress.show(f"reading {resource.plural}: {count:,}")
            try:
                if in_full:
                    add_item(self._inventory, resource.kind, raw)
                else:
                    add_owner(self._inventory, resource.api_version, raw)
                if self._keep:
                    self._keep(resource, raw)
            except ValueError as error:
                metadata = msgspec.json.decode(raw)["metadata"]
                name = "/".join(filter(None, (metadata.get("namespace"), metadata.get("name"))))
                self._inventory.gaps.append(f"{resource.kind} {name} cannot be read: {error}")

        self._progress.show(f"reading {resource.plural}")
        try:
            await self._client.list_each(
                resource, take, namespace=namespace, accept=JSON if in_full else METADATA_ONLY_LIST, paged=True
            )
        except ApiError as error:
            if error.status == 403:
                # RBAC is checked first, so it also forbids what is not installed.
                return resource.group == resources.POLICIES.group and not await self._is_served(resource)
            if error.status != 404 or "." not in resource.group:  # A CRD that is not installed has no objects.
                raise
        return True

    async def _is_served(self, resource: Resource) -> bool:
        try:
            await self._client.json("GET", resources.group_path(resource.api_version))
        except ApiError as error:
            return error.status != 404
        return True
