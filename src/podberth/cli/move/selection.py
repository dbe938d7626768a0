"""Which pods `move` is about. It reads no more than it must, so that rights in one namespace are enough."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from podberth.cli.arguments import parse_nodes, parse_selector, parse_target, suggestion
from podberth.cli.errors import CommandError
from podberth.cli.options import duration_of
from podberth.kube import resources
from podberth.kube.client import METADATA_ONLY_LIST, Client
from podberth.kube.errors import ApiError
from podberth.model.checks import DURATION
from podberth.model.moves import MoveRequest, Nodes
from podberth.model.objects import Pod
from podberth.model.pods import decode_pod
from podberth.model.rules import LabelSelector
from podberth.model.units import format_duration
from podberth.model.workloads import USER_KINDS, kind_named
from podberth.scheduling.selectors import selects


class Order(NamedTuple):
    """What the command line asks for."""

    targets: list[tuple[str, str]]
    origins: list[Nodes]
    selector: LabelSelector | None
    request: MoveRequest
    namespace: str | None = None
    all_namespaces: bool = False


class Selection(NamedTuple):
    pods: list[Pod]
    already_there: int  # On the nodes of --to.


def parse_order(
    words: Sequence[str],
    origins: Sequence[str],
    to: str | None,
    labels: str | None,
    timeout: str,
    *,
    evict: bool,
    force: bool,
) -> Order:
    """Every flag is checked before the cluster is asked."""
    if not (words or origins or labels):
        raise CommandError("say what to move: pod/NAME, a workload such as deploy/NAME, --from NODES or -l LABELS")
    is_type_and_names = len(words) > 1 and not any("/" in word for word in words) and not parse_target(words[:1])[1]
    targets = [parse_target([words[0], word]) for word in words[1:]] if is_type_and_names else []
    targets = targets or [parse_target([word]) for word in words]
    for kind, name in targets:
        if kind != "Pod" and kind not in USER_KINDS:
            raise CommandError(f"a {kind} has no pods to move: name a pod or a workload")
        if not name and not (kind == "Pod" and (origins or labels)):
            raise CommandError(f"name the {kind} to move, as in {kind.lower()}/NAME")
    if not DURATION.accepts(patience := format_duration(duration_of("--timeout", timeout, least=1))):
        raise CommandError(f"--timeout: {timeout} is too long")
    leaving = [_nodes(text, "--from") for text in origins]
    wanted = None if to is None else _nodes(to, "--to")
    if wanted in leaving:
        raise CommandError(f"--to and --from both name {wanted}, so no pod could move")
    request = MoveRequest(wanted, tuple(leaving), evict, force, patience)
    return Order([target for target in targets if target[1]], leaving, parse_selector(labels), request)


def _nodes(text: str, flag: str) -> Nodes:
    parsed = parse_nodes(text, flag)
    return Nodes(name=parsed) if isinstance(parsed, str) else Nodes(selector=parsed)


async def select_pods(client: Client, order: Order) -> Selection:
    namespace = "" if order.all_namespaces else order.namespace or client.connection.namespace
    if order.targets and not namespace:
        raise CommandError("a name needs its namespace: give -n instead of -A")
    leaving = {name for each in order.origins for name in await _names(client, each, "--from")}
    there = await _names(client, order.request.to, "--to") if order.request.to else set()
    named = [pod for kind, name in order.targets for pod in await _pods_of(client, namespace, kind, name)]
    if not order.targets:
        fields = {"fieldSelector": f"spec.nodeName={min(leaving)}"} if len(leaving) == 1 else {}
        named = [pod for pod in await _list_pods(client, namespace, fields) if _runs_freely(pod)]
    pods = {
        (pod.namespace, pod.name): pod
        for pod in named
        if (not leaving or pod.node in leaving) and (not order.selector or selects(order.selector, pod.labels))
    }
    chosen = [pod for _, pod in sorted(pods.items()) if pod.node not in there - leaving]
    return Selection(chosen, len(pods) - len(chosen))


def _runs_freely(pod: Pod) -> bool:
    """As a drain does, the command passes over the pods that belong to their node, unless they are named."""
    return bool(pod.node) and not (pod.finished or pod.terminating or pod.shared.belongs_to_its_node)


async def _names(client: Client, nodes: Nodes, flag: str) -> set[str]:
    """Someone who may not list nodes can still name one, and leave the labels of --to to the operator."""
    try:
        listed = await client.list(resources.NODES, accept=METADATA_ONLY_LIST, paged=True)
    except ApiError as error:
        if error.status == 403 and (nodes.name or flag == "--to"):
            return {nodes.name} - {""}
        raise CommandError(f"{flag} {nodes} needs the list of nodes, or else a node's name: {error}") from error
    labels = {node["metadata"]["name"]: node["metadata"].get("labels") or {} for node in listed}
    if nodes.selector is None:
        if nodes.name not in labels:
            raise CommandError(f'{flag}: there is no node "{nodes.name}"{suggestion(nodes.name, list(labels))}')
        return {nodes.name}
    if not (found := {name for name in labels if selects(nodes.selector, labels[name])}):
        raise CommandError(f"{flag}: no node has the labels {nodes}")
    return found


async def _pods_of(client: Client, namespace: str, kind: str, name: str) -> list[Pod]:
    traits = USER_KINDS.get(kind)
    resource = resources.Resource(traits.api_version, kind, traits.plural) if traits else resources.PODS
    if not (body := await client.get(resource, namespace, name)):
        raise CommandError(f'there is no {kind} "{name}" in namespace {namespace}')
    if traits is None:
        return [decode_pod(msgspec.json.encode(body))]
    if traits.runs_daemons:
        raise CommandError(f"the pods of {kind} {name} belong to their nodes, and cannot be moved")
    # Selectors can overlap, so the owner references decide.
    owners = {body["metadata"]["uid"]}
    if traits.go_between:
        between = kind_named(traits.go_between)
        resource = resources.Resource(between.api_version, between.name, between.plural)
        listed = (
            each["metadata"] for each in await client.list(resource, namespace=namespace, accept=METADATA_ONLY_LIST)
        )
        owners |= {each["uid"] for each in listed if any(o["uid"] in owners for o in each.get("ownerReferences") or ())}
    pods = await _list_pods(client, namespace, {})
    return [pod for pod in pods if _runs_freely(pod) and pod.shared.controller and pod.shared.controller.uid in owners]


async def _list_pods(client: Client, namespace: str, params: dict[str, str]) -> list[Pod]:
    pods: list[Pod] = []
    await client.list_each(
        resources.PODS, lambda raw: pods.append(decode_pod(raw)), namespace=namespace, params=params, paged=True
    )
    return pods
