"""What keeps a pod where it is, although a rule calls for a move: Never, and the protections of its policy."""

from collections.abc import Callable

from podberth.decisions.enforce.directives import opt_in_of
from podberth.model import names
from podberth.model.moves import has_podberths_do_not_disrupt
from podberth.model.objects import Pod
from podberth.model.units import parse_duration
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.volumes import node_of_local_volume


def marked_never(pod: Pod, cluster: Cluster) -> str:
    """Names the node, namespace or owner that forbids moving this pod; empty if none does."""
    marked = f"has {names.ENFORCE}: Never"
    if (node := cluster.nodes.by_name.get(pod.node)) and node.never_enforce:
        return f"its node {marked}"
    if pod.namespace in cluster.never_enforce_namespaces:
        return f"its namespace {marked}"
    for owner in reversed(cluster.owners.ancestry(pod).owners):
        if owner.uid in cluster.owners.never_enforce:
            return f"{owner.kind} {owner.name} {marked}"
    return ""


def why_opted_out(pod: Pod) -> str:
    """By its own annotation. No rule then names it, but an eviction or a request can."""
    opt_in = opt_in_of(pod, ())
    return (opt_in.problem or f"it has {names.ENFORCE}: Never") if opt_in.never else ""


def protection(pod: Pod, protect: tuple[str, ...], now: float, cluster: Cluster, *, is_request: bool = False) -> str:
    """The first of these protections that applies, in words; empty if none does."""
    name, reason = first_protection(pod, protect, now, cluster)
    if not reason:
        return ""
    if is_request:
        return f"{reason}; --force would move it all the same"
    way_out = _way_out_of_local_data(pod) if name == "LocalData" else ""
    return f"{reason}, and its policy protects {name}{way_out}"


def first_protection(pod: Pod, protect: tuple[str, ...], now: float, cluster: Cluster) -> tuple[str, str]:
    """Its name and its cause. Both are empty if none applies."""
    # LastReplica depends on how the pod would move, so it is a gate of its own.
    reasons = ((name, _PROTECTIONS[name](pod, now)) for name in protect if name != "LastReplica")
    if found := next((each for each in reasons if each[1]), None):
        return found
    why = _host_path_claim(pod, cluster) if "LocalData" in protect else ""
    return ("LocalData", why) if why else ("", "")


def do_not_disrupt_until(pod: Pod) -> float | None:
    """When Karpenter's annotation runs out, if its value is a duration."""
    try:
        return (pod.started or pod.created) + parse_duration(str(pod.shared.annotations.do_not_disrupt))
    except ValueError:
        return None


def _do_not_disrupt(pod: Pod, now: float) -> str:
    annotations = pod.shared.annotations
    is_set = str(annotations.do_not_disrupt).lower() == "true" or now < (do_not_disrupt_until(pod) or now)
    if is_set and not has_podberths_do_not_disrupt(pod):
        return f"it has the annotation {names.DO_NOT_DISRUPT}"
    if str(annotations.safe_to_evict).lower() == "false":
        return f'it has the annotation {names.SAFE_TO_EVICT}: "false"'
    return "" if annotations.prefer_no_eviction is None else f"it has the annotation {names.PREFER_NO_EVICTION}"


def _local_data(pod: Pod, _now: float) -> str:
    if not (volume := pod.shared.local_data):
        return ""
    kind = "hostPath" if volume.is_host_path else "emptyDir"
    if not volume.path:
        return f'its {kind} "{volume.name}", whose mounts are not known, may hold data'
    return f'its {kind} "{volume.name}" at {volume.path} may hold data'


def _host_path_claim(pod: Pod, cluster: Cluster) -> str:
    """Unless its volume names the node, the scheduler would start the replacement elsewhere, on an empty folder."""
    for name in pod.claims:
        volume = cluster.volume_of(pod.namespace, name)
        if not (volume and volume.is_host_path) or node_of_local_volume(volume, cluster.nodes):
            continue
        if set(cluster.claims[pod.namespace, name].access_modes) != {"ReadOnlyMany"}:
            return f'its claim "{name}" is a hostPath, whose data would stay on {pod.node}'
    return ""


def _way_out_of_local_data(pod: Pod) -> str:
    if not pod.shared.local_data:
        return f"; if every node has that data, annotate the pod {names.ENFORCE}: IfReplaceable"
    if pod.shared.local_data.is_host_path:
        return f"; mount it readOnly, or annotate the pod {names.ENFORCE}: IfReplaceable"
    return f"; if that may be lost, name the volume in the pod's annotation {names.SAFE_TO_EVICT_VOLUMES}"


def _local_storage(pod: Pod, _now: float) -> str:
    if pod.shared.empty_dirs:
        return f'it has the emptyDir "{pod.shared.empty_dirs[0]}"'
    return "it has a hostPath" if pod.shared.has_host_path else ""


_PROTECTIONS: dict[str, Callable[[Pod, float], str]] = {
    "DoNotDisrupt": _do_not_disrupt,
    "LocalData": _local_data,
    "LocalStorage": _local_storage,
    "Claims": lambda pod, _: f'it uses claim "{pod.claims[0]}"' if pod.claims else "",
    "Critical": lambda pod, _: (
        "it is critical" if pod.shared.placement.priority_class_name in names.CRITICAL_CLASSES else ""
    ),
}
