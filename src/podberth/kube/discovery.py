"""Finding the resource that serves a kind."""

from podberth.kube.client import Client
from podberth.kube.errors import ignoring
from podberth.kube.resources import Resource, group_path

_REQUEST_SECONDS = 5.0


async def discover(client: Client, api_version: str, kind: str) -> Resource | None:
    """The resource of this group and kind, at any version that is served."""
    group = api_version.rpartition("/")[0]
    with ignoring(404):
        described = await client.json("GET", f"/apis/{group}", seconds=_REQUEST_SECONDS) if group else {}
        for served in [version["groupVersion"] for version in described.get("versions", ())] or [api_version]:
            listing = await client.json("GET", group_path(served), seconds=_REQUEST_SECONDS)
            for entry in listing.get("resources") or ():
                if entry["kind"] == kind and "/" not in entry["name"]:
                    return Resource(served, kind, entry["name"], entry["namespaced"])
    return None
