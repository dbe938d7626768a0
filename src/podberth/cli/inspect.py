"""The flags and help of `explain`, `audit`, `plan` and `snapshot`."""

from typing import Annotated, Any, Literal

import typer

from podberth.cli.options import AllNamespaces, Namespace, Origin, Texts, connects, listed, namespace_option
from podberth.kube.flags import ConnectionFlags
from podberth.model.names import OWNER_GROUPS

_OWNER_GROUPS = ",".join(OWNER_GROUPS)


def _repeatable(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{meaning} Repeatable.")


AlwaysAll = Annotated[bool, typer.Option("--all-namespaces", "-A", help="Changes nothing: all are always covered.")]
Selector = Annotated[
    str | None,
    typer.Option("--selector", "-l", metavar="LABELS", help="Only pods, and their workloads, with these labels."),
]
Snapshots = Annotated[
    Texts,
    typer.Option(
        "--snapshot",
        metavar="FILE",
        help="Read a snapshot or `kubectl get` output instead of a cluster. Repeatable; - is standard input.",
    ),
]
Files = Annotated[
    Texts,
    typer.Option(
        "--filename", "-f", metavar="FILE", help="Manifests, or a folder of them. Repeatable; - is standard input."
    ),
]
Recursive = Annotated[bool, typer.Option("--recursive", "-R", help="Read the sub-folders of a folder too.")]
OwnerGroups = Annotated[
    str, typer.Option("--owner-groups", metavar="A,B", help="The API groups of owner chains, as given to the operator.")
]
Balance = Annotated[
    bool,
    typer.Option("--balance", help="Also report spread, preferences, pools and duplicates that no policy enforces."),
]
_OUTPUT = typer.Option("--output", "-o", help="The form of the answer. wide is text with nothing left out.")
WideOutput = Annotated[Literal["text", "wide", "json", "yaml"], _OUTPUT]


@connects
def explain(
    connection_flags: ConnectionFlags,
    target: Annotated[
        Texts,
        typer.Argument(
            metavar="[TYPE/NAME]", help="A pod, deploy, rollout, sts, ds, job, cj or policy.", show_default=False
        ),
    ] = None,
    files: Files = None,
    snapshots: Snapshots = None,
    recursive: Recursive = False,
    namespace: Namespace = None,
    all_namespaces: AllNamespaces = False,
    selector: Selector = None,
    balance: Balance = False,
    output: WideOutput = "text",
    owner_groups: OwnerGroups = _OWNER_GROUPS,
) -> None:
    """Say where a pod or workload can run, and why not elsewhere.

    Exits with 1 if it is stuck or breaks a rule.

    \b
    Examples:
      podberth explain pod/db-backup-x7k2p -n shop
      podberth explain deploy/web --snapshot cluster.json
      helm template ./chart | podberth explain -f -
    """
    from podberth.cli.answers import answer_explain

    origin = Origin(snapshots or (), connection_flags, namespace, listed(owner_groups), recursive)
    raise typer.Exit(answer_explain(origin, target or (), files or (), selector, all_namespaces, output, balance))


@connects
def audit(
    connection_flags: ConnectionFlags,
    snapshots: Snapshots = None,
    recursive: Recursive = False,
    namespace: Namespace = None,
    all_namespaces: AllNamespaces = False,
    selector: Selector = None,
    balance: Balance = False,
    output: Annotated[Literal["text", "wide", "json", "yaml", "html"], _OUTPUT] = "text",
    owner_groups: OwnerGroups = _OWNER_GROUPS,
) -> None:
    """Find every pod that breaks a rule or is stuck, with the fix.

    Exits with 1 if there are findings, and with 2 if there are none but something could not be read. A snapshot is
    audited in all namespaces, unless -n names one.

    \b
    Examples:
      podberth audit -A
      podberth audit -A -o html > audit.html
      kubectl get nodes,pods,pvc,pv,ds -A -o json | podberth audit --snapshot -
    """
    from podberth.cli.answers import answer_audit

    origin = Origin(snapshots or (), connection_flags, namespace, listed(owner_groups), recursive)
    raise typer.Exit(answer_audit(origin, selector, all_namespaces, output, balance))


@connects
def plan(
    connection_flags: ConnectionFlags,
    files: Files = None,
    labels: Annotated[
        Texts, _repeatable("--label", "NODE:KEY=VALUE", "Set a node's label; NODE:KEY- removes it.")
    ] = None,
    taints: Annotated[
        Texts, _repeatable("--taint", "NODE:TAINT", "Add KEY[=VALUE]:EFFECT; a final - removes it.")
    ] = None,
    removed: Annotated[Texts, _repeatable("--remove-node", "NODE", "Delete a node.")] = None,
    drained: Annotated[
        Texts, _repeatable("--drain", "NODES", "Drain a node, or those with a label such as zone=b.")
    ] = None,
    batch: Annotated[
        int | None,
        typer.Option("--batch", metavar="N", help="A rolling upgrade: drain N nodes at a time, and bring each back."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Add a node like it before each one is drained, and then delete that.")
    ] = False,
    lost: Annotated[Texts, _repeatable("--lose", "NODES", "An outage of these nodes: no budget applies.")] = None,
    lose_each: Annotated[
        str | None, typer.Option("--lose-each", metavar="KEY", help="--lose for each value of a node label in turn.")
    ] = None,
    pack: Annotated[
        bool, typer.Option("--pack", help="Name the nodes that could be emptied, and what pins the others.")
    ] = False,
    deletes_empty_dirs: Annotated[
        bool, typer.Option("--delete-emptydir-data", help="As for kubectl drain, which refuses a node without it.")
    ] = False,
    fail_on: Annotated[
        Texts,
        typer.Option(
            "--fail-on",
            metavar="A,B",
            help="Exit with 1 only for these outcomes (Stranded, Lost, Blocked, Unknown, Down, Moves), "
            "or for any eviction (evict).",
        ),
    ] = None,
    snapshots: Snapshots = None,
    recursive: Recursive = False,
    namespace: Annotated[str | None, namespace_option("For manifests that name no namespace.")] = None,
    all_namespaces: AlwaysAll = False,
    selector: Selector = None,
    output: Annotated[Literal["text", "wide", "json", "yaml", "markdown", "html"], _OUTPUT] = "text",
    owner_groups: OwnerGroups = _OWNER_GROUPS,
) -> None:
    """Say what a drain, an upgrade, an outage, a policy or a manifest would do to each workload.

    Changes nothing. Without --fail-on, it exits with 1 if anything would be placed differently, evicted, held or
    left worse off, in any namespace.

    \b
    Examples:
      podberth plan --drain node-3
      podberth plan --drain pool=main --batch 2 --replace
      podberth plan --lose-each topology.kubernetes.io/zone
      podberth plan --pack -o wide
      podberth plan -f policy.yaml --fail-on Stranded,Down -o markdown
      podberth plan --label node-1:disk- --taint node-2:gpu=true:NoSchedule
      podberth plan --remove-node node-3 --snapshot cluster.json
    """
    from podberth.cli.plan import PlanFlags, answer_plan

    origin = Origin(snapshots or (), connection_flags, namespace, listed(owner_groups), recursive)
    changes = (files or (), labels or (), taints or (), removed or (), drained or (), lost or ())
    flags = PlanFlags(*changes, lose_each, batch, replace, fail_on or (), selector, deletes_empty_dirs, pack)
    raise typer.Exit(answer_plan(origin, flags, output))


@connects
def snapshot(
    connection_flags: ConnectionFlags,
    output: Annotated[Literal["json", "yaml"], typer.Option("--output", "-o", help="JSON is read fastest.")] = "json",
    namespace: Annotated[str | None, namespace_option("The one to read where RBAC forbids reading all.")] = None,
    all_namespaces: AlwaysAll = False,
    owner_groups: OwnerGroups = _OWNER_GROUPS,
) -> None:
    """Save what explain, audit and plan need, for use offline.

    It holds names, labels and placement fields, and no env value, command, argument, image or secret.

    \b
    Example:
      podberth snapshot > cluster.json
    """
    from podberth.cli.snapshot import take_snapshot

    take_snapshot(Origin((), connection_flags, namespace, listed(owner_groups)), output)
