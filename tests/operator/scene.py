"""A small cluster in which a wrong eviction or a wrong label removal would show."""

from tests.harness import build, eventually, name_of

AT_ONCE = {"podberth.dev/enforce": "Always", "podberth.dev/enforce-after": "0s"}
CONFIGURATION = {"kind": "MutatingWebhookConfiguration", "metadata": {"name": "podberth"}}


def tenant(name, node, **options):
    """A pod that must go once its node loses disk=ssd."""
    annotations = AT_ONCE | options.pop("annotations", {})
    return build.pod(name, nodeName=node, nodeSelector={"disk": "ssd"}, annotations=annotations, **options)


def ssd_daemons(cluster, nodes, **options):
    """A DaemonSet that a policy steers to the nodes with disk=ssd."""
    match = {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": "agent"}]}
    place = {"nodeSelector": {"disk": "ssd"}, "tolerations": [{"key": "lent", "operator": "Exists"}]}
    cluster.apply_policy(build.policy("agent", match=match, place=place))
    daemon_set = cluster.apply(build.daemon_set("agent", **options), manager="owner")
    eventually(lambda: cluster.placement(daemon_set), equals=nodes)
    return daemon_set


def steered_nodes(cluster):
    labelled = (node for node in cluster.list("Node") if "steer.podberth.dev/" in str(node["metadata"]["labels"]))
    return [name_of(node) for node in labelled]


def leads(operator):
    return operator.metric("podberth_leader") == 1


def watches_lost(operator):
    return [
        labels["resource"] for name, labels, live in operator.metrics() if name == "podberth_watch_live" and not live
    ]


def names_in(journal):
    return sorted(name_of(entry.body) for entry in journal.first_by_uid())
