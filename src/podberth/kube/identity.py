"""Who the API server takes the caller for."""

from contextlib import suppress

from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.errors import KubeError


async def who_am_i(client: Client) -> str:
    """The user name, as `kubectl auth whoami` gives it. Empty if the server will not say."""
    review = resources.SELF_REVIEWS
    with suppress(KubeError):
        answer = await client.create(review, "", {"apiVersion": review.api_version, "kind": review.kind})
        return str(answer.get("status", {}).get("userInfo", {}).get("username", ""))
    return ""
