"""What `plan` does once its flags are read."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from podberth.cli.arguments import (
    parse_choices,
    parse_label,
    parse_label_key,
    parse_nodes,
    parse_selector,
    parse_taint,
    suggestion,
)
from podberth.cli.errors import CommandError
from podberth.cli.options import Origin
from podberth.cli.render.data import DATA_FORMATS
from podberth.cli.render.markdown import plan_markdown
from podberth.cli.render.plan_answer import plan_answer
from podberth.cli.render.terminal import conclude, notice
from podberth.cli.render.text import print_plan
from podberth.cli.sources.manifests import as_changes, read_manifests
from podberth.cli.sources.survey import survey
from podberth.inspection.gaps import find_gaps
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.caveats import caveats, gaps_of_old_snapshots
from podberth.inspection.plan.changes import (
    Changes,
    NodeFailures,
    NoNodes,
    UnknownNode,
    changed,
    drop_placing_in_a_dry_run,
)
from podberth.inspection.plan.planner import Plan, Planner, plan_pack
from podberth.inspection.plan.verdict import Outcome
from podberth.model.messages import some
from podberth.scheduling.cluster import Cluster


class PlanFlags(NamedTuple):
    files: Sequence[str]
    labels: Sequence[str]
    taints: Sequence[str]
    removed: Sequence[str]
    drained: Sequence[str]
    lost: Sequence[str]
    lose_each: str | None
    batch: int | None
    replace: bool
    fail_on: Sequence[str]
    selector: str | None
    deletes_empty_dirs: bool
    pack: bool = False


def answer_plan(origin: Origin, flags: PlanFlags, output: str) -> int:
    """Returns the exit status. Every flag is checked before the cluster is read."""
    failures = NodeFailures(
        [parse_nodes(text, "--drain") for text in flags.drained],
        [parse_nodes(text, "--lose") for text in flags.lost],
        "" if flags.lose_each is None else parse_label_key(flags.lose_each, "--lose-each"),
        flags.batch or 0,
        flags.replace,
    )
    _check_pack(flags)
    _check_upgrade(flags)
    if not (flags.files or flags.labels or flags.taints or flags.removed or failures or flags.pack):
        raise CommandError(
            "say what would change: -f FILE, --drain, --lose, --lose-each, --label, --taint, --remove-node or --pack"
        )
    labels, taints = [*map(parse_label, flags.labels)], [*map(parse_taint, flags.taints)]
    fail_on = parse_choices(flags.fail_on, "--fail-on", [*Outcome, Verb.EVICT])
    selector, manifests = parse_selector(flags.selector), read_manifests(flags.files, origin)
    inventory, namespace = survey(origin, frozenset((each.kind, each.name) for each in manifests))
    if flags.pack and (unread := [kind for kind in ("Node", "Pod") if not inventory.knows_all(kind)]):
        raise CommandError(f"--pack needs every {unread[0].lower()} of the cluster, and not all could be read")
    changes = as_changes(manifests, inventory, namespace)
    drop_placing_in_a_dry_run(inventory, changes)
    cluster = inventory.index()
    gaps = _gaps(inventory, cluster, changes)
    changes.labels, changes.taints, changes.removed_nodes = labels, taints, list(flags.removed)
    try:
        if flags.pack:
            plan = plan_pack(inventory, cluster, changes)
        else:
            planner = Planner(inventory, cluster, deletes_empty_dirs=flags.deletes_empty_dirs)
            plan = planner.play(changes, failures, selector)
    except UnknownNode as error:
        raise CommandError(_no_such_node(str(error), changes, cluster)) from error
    except NoNodes as error:
        raise CommandError(_no_such_label(str(error), cluster)) from error

    gaps += gaps_of_old_snapshots(plan, changes, inventory, cluster)
    notes = [*_limits(plan, changes, inventory), *caveats(plan, changes, inventory)]
    if gaps and plan.pack and plan.pack.commands:
        plan.pack.commands = []
        notes.append("a partial answer has no commands, as what was not read may need those nodes")
    answer = plan_answer(plan, gaps)
    if output in DATA_FORMATS:
        sys.stdout.write(DATA_FORMATS[output](answer))
    elif output == "markdown":
        sys.stdout.write(plan_markdown(plan, gaps))
    elif output == "html":
        from podberth.cli.render.plan_page import plan_page

        sys.stdout.write(plan_page(answer, notes, flags._asdict(), changes, inventory, cluster))
    else:
        print_plan(plan, partial=bool(gaps), wide=output == "wide")
    for note in notes:
        notice(f"note: {note}")
    found = [*plan.actions, *plan.workloads, *(plan.pack.nodes if plan.pack else ())]
    return conclude(_failures(plan, fail_on) if fail_on else found, gaps)


def _check_pack(flags: PlanFlags) -> None:
    if not flags.pack:
        return
    if flags.selector is not None:
        raise CommandError("--pack cannot be combined with -l: a node is empty only once all its pods have left")
    given = {"--drain": flags.drained, "--lose": flags.lost, "--lose-each": flags.lose_each is not None}
    given |= {"--batch": flags.batch is not None, "--replace": flags.replace}
    if flag := next((flag for flag, value in given.items() if value), None):
        raise CommandError(f"--pack cannot be combined with {flag}: to pack without a node, give --remove-node")


def _check_upgrade(flags: PlanFlags) -> None:
    if flags.batch is None and not flags.replace:
        return
    flag = "--replace" if flags.batch is None else "--batch"
    if flags.batch is not None and flags.batch < 1:
        raise CommandError(f"--batch: {flags.batch} is not a number of nodes to drain at a time: give 1 or more")
    if not flags.drained:
        raise CommandError(f"{flag} needs --drain, which names the nodes of the upgrade")
    if flags.lose_each is not None:
        raise CommandError(f"{flag} cannot be combined with --lose-each: name one outage with --lose")


def _failures(plan: Plan, fail_on: set[str]) -> list[object]:
    verdicts = [*plan.workloads, *(verdict for domain in plan.domains for verdict in domain.workloads)]
    evictions = [action for action in plan.actions if action.action in fail_on]
    return [*evictions, *(verdict for verdict in verdicts if verdict.outcome in fail_on)]


def _gaps(inventory: Inventory, cluster: Cluster, manifests: Changes) -> list[str]:
    """With the new policies, which may depend on what was not read."""
    if not manifests:
        return find_gaps(inventory, cluster)
    future = changed(inventory, manifests)
    # One DaemonSet in a manifest must not pass for those that a dump lacks.
    of_dump = [] if inventory.listed else find_gaps(inventory, cluster)
    return list(dict.fromkeys(of_dump + find_gaps(future, future.index())))


def _no_such_node(name: str, changes: Changes, cluster: Cluster) -> str:
    if name in changes.removed_nodes and name in cluster.nodes.by_name:
        return f'node "{name}" is removed by --remove-node, so it cannot also be drained or lost'
    return f'there is no node "{name}"{suggestion(name, list(cluster.nodes.by_name))}'


def _no_such_label(selector: str, cluster: Cluster) -> str:
    nodes, (key, _, value) = cluster.nodes, selector.partition("=")
    if values := sorted(nodes.domains(key)):
        return f"no node has the label {selector}: the values of {key} are {some(values, 6)}"
    ending_alike = [known for known in nodes.by_key if known.endswith(f"/{key}")]
    hint = f" (did you mean {min(ending_alike, key=len)}?)" if ending_alike else suggestion(key, list(nodes.by_key))
    return f"no node has the label {selector}{hint}" if "," not in value else f"no node has the labels {selector}"


def _limits(plan: Plan, changes: Changes, inventory: Inventory) -> Iterator[str]:
    if dry_runs := [policy for policy in changes.policies if not policy.active]:
        yield f"policy {some(dry_runs)} is a DryRun and changes nothing; plan it as Active to see its effect"
    if plan.pack and plan.pack.nodes and plan.pack.pending:
        yield f"the moves make no room for the pods that are Pending now: {some(plan.pack.pending)}"
    evicts = any(action.action == Verb.EVICT and action.reason != "NodeLost" for action in plan.actions)
    if evicts and not inventory.knows_all("PodDisruptionBudget"):
        yield "no poddisruptionbudgets were read; one may hold an eviction back"
