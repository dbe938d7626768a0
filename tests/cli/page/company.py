"""A cluster with names as a cloud gives them. `python -m tests.cli.page.picture` draws it for the docs."""

import random

from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, running, stored
from tests.harness import build

CAPACITY_TYPE = "karpenter.sh/capacity-type"
ZONES = ("eu-west-1a", "eu-west-1b", "eu-west-1c")


def cloud_nodes(count, pattern="ip-10-128-{third}-{fourth}.eu-west-1.compute.internal"):
    chance, nodes = random.Random(3), []
    for i, address in enumerate(chance.sample(range(128 * 256, 192 * 256), count)):
        name = pattern.format(third=address // 256, fourth=address % 256, hex=f"{address:04x}", i=i)
        nodes.append(build.node(name, {build.ZONE: ZONES[i % 3], CAPACITY_TYPE: "on-demand" if i % 4 else "spot"}))
    return nodes


def names_of(nodes):
    return [node["metadata"]["name"] for node in nodes]


def spread_over(app, key=build.ZONE):
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [constraint | {"labelSelector": {"matchLabels": {"app": app}}}]}


def company():
    nodes = cloud_nodes(18)
    names = names_of(nodes)
    for node in nodes[1:5]:
        node["metadata"]["labels"]["pool"] = "payments"
    nodes[7]["spec"]["unschedulable"] = True
    objects = [*nodes, *daemons("node-exporter", names)]
    payments = {"nodeSelector": {"pool": "payments"}, "annotations": {ENFORCE: "IfReplaceable"}}
    objects += in_namespace("billing", deployed("ledger-api", [names[1], names[5]], **payments))
    objects += in_namespace("ci", deployed("linux-runners", [None], nodeSelector={CAPACITY_TYPE: "ondemand"}))
    objects += in_namespace(
        "shop", deployed("storefront", random.Random(1).choices(names, k=60), **spread_over("storefront"))
    )
    search = stored(build.stateful_set("search"))
    objects += bound_claim("data-search-0")
    objects += [search, running("search-0", names[3], owner=search, claims=["data-search-0"])]
    return [*objects, running("reindex", names[9], claims=["data-search-0"], minute=5)]


def in_namespace(namespace, objects):
    """Replicas also get names of the usual form."""
    chance = random.Random(namespace)
    revision = "".join(chance.choices("bcdf456789", k=9))
    for obj in objects:
        metadata = obj["metadata"]
        metadata["namespace"] = namespace
        if obj["kind"] == "Pod":
            suffix = "".join(chance.choices("bcdfghjklmnpqrstvwxz2456789", k=5))
            metadata["name"] = f"{metadata['labels']['app']}-{revision}-{suffix}"
    return objects
