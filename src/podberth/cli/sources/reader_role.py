"""The way out for someone whom RBAC keeps from reading the cluster."""

import re
import shlex

from podberth.kube.client import Client
from podberth.kube.identity import who_am_i

ROLE = "podberth-reader"


async def how_to_get_access(client: Client) -> str:
    user = await who_am_i(client) or "USER"
    name = f"{ROLE}-{re.sub('[^A-Za-z0-9]+', '-', user)}"
    command = shlex.join(["kubectl", "create", "clusterrolebinding", name, f"--clusterrole={ROLE}", f"--user={user}"])
    return f"the chart's role {ROLE} has the rights, and an administrator grants it with: {command}"
