"""Small, crowded, random groups of nodes and workloads, of which some nodes are about to be drained or lost.

The pods of a site select its own nodes, so that one cluster can hold many sites and one plan can cover them all.
"""

import random
from typing import NamedTuple

from tests.harness import build

FATE_FLAGS = {"drained": ["--drain", "fate=drained"], "lost": ["--lose", "fate=lost"]}
PRIORITY = build.priority_class("high", 10)


class App(NamedTuple):
    kind: str
    name: str
    replicas: int
    options: dict
    zones: list[str]  # Of the volume of each member.


class Site(NamedTuple):
    fate: str
    nodes: list[dict]
    failing: list[str]
    apps: list[App]
    budgets: list[dict]


class Seen(NamedTuple):
    """How many Ready pods a workload had. Those that end on a failing node do not count."""

    before: int
    least: int
    after: int


def random_site(seed, *, priorities=False):
    dice, site = random.Random(seed), f"s{seed}"
    fate = dice.choice(["drained", "drained", "lost"])
    zones = {f"{site}-n{number}": "abc"[number % 3] for number in range(dice.randint(4, 8))}
    failing = [name for name in zones if zones[name] == "b"] if dice.random() < 0.5 else dice.sample(list(zones), 2)
    nodes = []
    for name, zone in zones.items():
        labels = {"site": site, build.ZONE: zone, "disk": dice.choice(["ssd", "ssd", "hdd"])}
        room = {"cpu": str(dice.choice([3, 4, 6, 8])), "memory": f"{dice.choice([4, 8, 16])}Gi"}
        nodes.append(build.node(name, labels | {"fate": fate if name in failing else "kept"}, allocatable=room))
    names = [f"{site}-{letter}" for letter in "pqrstu"[: dice.randint(3, 6)]]
    # Some sites are thick with one kind of rule, so that rare pairs of rules meet.
    rates = {rule: dice.choice([0, 0.15, 0.15, 0.6]) for rule in ("apart", "beside", "spread", "port", "budget")}
    rates["priority"] = 0.1 if priorities else 0
    apps = [_app(dice, site, name, names, rates) for name in names]
    limits = [{"minAvailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": 1}, {"maxUnavailable": "50%"}]
    limits += [{"minAvailable": "100%"}]
    guarded = [app.name for app in apps if app.kind != "Pod" and dice.random() < 0.2 + rates["budget"]]
    budgets = [build.disruption_budget(name, **dice.choice(limits)) for name in guarded]
    if dice.random() < 0.25:
        del budgets[1:]
        budgets.append(build.disruption_budget(site, {"tier": site}, maxUnavailable=dice.randint(1, 2)))
    return Site(fate, nodes, failing, apps, budgets)


def _app(dice, site, name, names, rates):
    kind = dice.choice(["Deployment"] * 7 + ["StatefulSet"] * 2 + ["Pod"])
    replicas = 1 if kind == "Pod" else dice.randint(1, 4)
    options = {
        "requests": {"cpu": dice.choice(["250m", "500m", "1", "1", "2"]), "memory": f"{dice.choice([1, 1, 1, 3])}Gi"},
        "nodeSelector": {"site": site} | ({"disk": "ssd"} if dice.random() < 0.15 else {}),
        "labels": {"tier": site} if kind != "Pod" and dice.random() < 0.5 else {},
        "affinity": {},
    }
    keys = [build.HOSTNAME, build.HOSTNAME, build.ZONE]
    if dice.random() < rates["apart"]:
        options["affinity"] |= build.pod_anti_affinity({"app": dice.choice([name] * 4 + names)}, dice.choice(keys))
    if dice.random() < rates["beside"]:
        options["affinity"] |= build.pod_affinity({"app": dice.choice(names)}, dice.choice(keys[1:]))
    if dice.random() < rates["spread"]:
        options["topologySpreadConstraints"] = [
            {
                "topologyKey": key,
                "maxSkew": dice.choice([1, 1, 2]),
                "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": {"matchLabels": dice.choice([{"app": name}] * 5 + [{"tier": site}])},
                "nodeTaintsPolicy": dice.choice(["Honor", "Honor", "Ignore"]),
            }
            for key in dice.sample(keys[1:], dice.choice([1, 1, 2]))
        ]
    if dice.random() < rates["port"] / 2:
        container = build.pod(name, requests=options["requests"])["spec"]["containers"][0]
        options["containers"] = [container | {"ports": [{"containerPort": 80, "hostPort": 80}]}]
    if dice.random() < rates["priority"]:
        options["priorityClassName"] = "high"
    zones = dice.choices("abc", k=replicas) if kind == "StatefulSet" and dice.random() < 0.6 else []
    return App(kind, name, replicas, options, zones)


def is_wrongly_safe(outcome, seen):
    """`outcome` is None for a workload that the plan does not list."""
    least = {None: seen.before, "Moves": min(seen.before, 1), "Down": 0}
    return outcome in least and (seen.after < seen.before or seen.least < least[outcome])
