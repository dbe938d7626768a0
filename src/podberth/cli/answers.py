"""What `explain` and `audit` do once their flags are read. Each returns its exit status."""

import sys
from collections.abc import Sequence

from msgspec import to_builtins

from podberth.cli.arguments import parse_selector, parse_target, suggestion
from podberth.cli.errors import CLEAN, ERROR, FINDINGS, CommandError
from podberth.cli.render.data import as_json, as_yaml
from podberth.cli.render.findings_text import FindingsText, audit_summary
from podberth.cli.render.terminal import notice
from podberth.cli.sources.manifests import Manifests, as_changes, read_manifests
from podberth.cli.sources.survey import Origin, survey
from podberth.cli.subjects import explain_subject, find_subjects, manifest_subjects
from podberth.inspection.audit.cluster_audit import audit
from podberth.inspection.audit.pod_findings import PodAuditor
from podberth.inspection.gaps import find_gaps
from podberth.inspection.plan.changes import changed
from podberth.model.messages import some

DATA_FORMATS = {"json": as_json, "yaml": as_yaml}


def answer_explain(
    origin: Origin,
    target: Sequence[str],
    files: Sequence[str],
    labels: str | None,
    everywhere: bool,
    output: str,
    balance: bool,
) -> int:
    if not (target or files or labels):
        raise CommandError("say what to explain: TYPE/NAME, such as deploy/web, or a manifest with -f FILE")
    (kind, name), selector = parse_target(target or ["pod"]), parse_selector(labels)
    if target and not (name or selector):
        raise CommandError(f"say which one: {target[0].rstrip('/')}/NAME, or select with -l")
    manifests = checked_manifests(files, origin)
    present, namespace = survey(origin)
    changes = as_changes(manifests, present, namespace)
    inventory = changed(present, changes) if files else present
    cluster = inventory.index()
    if target or selector:
        # A file has no context to take a namespace from, so a name that occurs once is enough.
        roam = bool(origin.snapshots and not origin.namespace)
        subjects = find_subjects(kind, name, selector, "" if everywhere else namespace, inventory, roam=roam)
    else:
        subjects = manifest_subjects(changes, cluster)
    auditor = PodAuditor(inventory, cluster, balance=balance)
    told = [explain_subject(each, inventory, cluster, auditor, edited=each in changes.workloads) for each in subjects]
    gaps = find_gaps(inventory, cluster)
    if output in DATA_FORMATS:
        answer = to_builtins(told[0]) if len(told) == 1 else {"items": told}
        sys.stdout.write(DATA_FORMATS[output](answer | {"gaps": gaps}))
    else:
        FindingsText(wide=output == "wide").explanations(told)
    state_gaps(gaps)
    return CLEAN if all(each.ok for each in told) else FINDINGS


def answer_audit(origin: Origin, labels: str | None, everywhere: bool, output: str, balance: bool) -> int:
    selector = parse_selector(labels)
    inventory, namespace = survey(origin)
    if not inventory.knows_all("Pod") and origin.snapshots:
        raise CommandError(
            f"there are no pods in {', '.join(origin.snapshots)} to audit: "
            "add the output of `kubectl get pods -A -o json` with another --snapshot"
        )
    if everywhere or (origin.snapshots and not origin.namespace):
        namespace = ""
    cluster = inventory.index()
    known = {*cluster.namespaces, *cluster.pods.namespaces(), *(policy.namespace for policy in cluster.policies)}
    if namespace and namespace not in known and (cluster.namespaces or origin.snapshots):
        raise CommandError(f'there is no namespace "{namespace}"{suggestion(namespace, list(known))}')
    findings, pods = audit(inventory, cluster, namespace, selector, balance=balance)
    gaps = find_gaps(inventory, cluster)
    scope = (f"with {labels} " if labels else "") + (f"in namespace {namespace}" if namespace else "in all namespaces")
    summary = audit_summary(findings, len(pods), len(cluster.nodes), scope, partial=bool(gaps))
    answer = {"summary": summary, "findings": findings, "gaps": gaps}
    if output in DATA_FORMATS:
        sys.stdout.write(DATA_FORMATS[output](answer))
    elif output == "html":
        from podberth.cli.render.page import audit_page

        sys.stdout.write(audit_page(answer, inventory, cluster, pods, scoped=bool(namespace or selector)))
    else:
        FindingsText(wide=output == "wide").audit(summary, findings)
    state_gaps(gaps)
    return exit_status(findings, gaps)


def checked_manifests(files: Sequence[str], origin: Origin) -> Manifests:
    if [*files, *origin.snapshots].count("-") > 1:
        raise CommandError("standard input (-) can be read only once: give the other input as a file")
    manifests = read_manifests(files, origin.recursive)
    others = some(sorted(manifests.other_kinds), 8)
    if files and not manifests.known:
        found = f", only {others}" if others else ""
        raise CommandError(f"{', '.join(files)} holds no pod, workload, policy or node{found}")
    if others:
        notice(f"note: passing over kinds that podberth does not judge: {others}")
    return manifests


def state_gaps(gaps: Sequence[str]) -> None:
    sys.stdout.flush()
    for gap in gaps:
        notice(f"partial answer: {gap}")


def exit_status(found: Sequence[object], gaps: Sequence[str]) -> int:
    """Finding nothing in a part of the cluster must not pass for clean."""
    return FINDINGS if found else ERROR if gaps else CLEAN
