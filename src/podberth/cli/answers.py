"""What `explain` and `audit` do once their flags are read. Each returns its exit status."""

import sys
from collections.abc import Sequence

from msgspec import to_builtins

from podberth.cli.arguments import parse_selector, parse_target, suggestion
from podberth.cli.errors import CLEAN, FINDINGS, CommandError
from podberth.cli.options import Origin
from podberth.cli.render.data import DATA_FORMATS
from podberth.cli.render.findings_text import audit_summary, print_audit, print_explanations
from podberth.cli.render.terminal import Screen, conclude
from podberth.cli.sources.manifests import as_changes, read_manifests
from podberth.cli.sources.survey import survey
from podberth.cli.subjects import explain_subject, find_subjects, manifest_subjects
from podberth.inspection.audit.cluster_audit import audit
from podberth.inspection.audit.pod_findings import PodAuditor
from podberth.inspection.gaps import find_gaps
from podberth.inspection.plan.changes import changed
from podberth.inspection.splits import splits_of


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
    manifests = read_manifests(files, origin)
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
        print_explanations(Screen(wide=output == "wide"), told)
    status = conclude([each for each in told if not each.ok], gaps)
    return status if status == FINDINGS else CLEAN  # Its subjects were found, so a gap alone is no error.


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
    splits = splits_of(pods, cluster)
    answer = {"summary": summary, "findings": findings, "splits": splits, "gaps": gaps}
    if output in DATA_FORMATS:
        sys.stdout.write(DATA_FORMATS[output](answer))
    elif output == "html":
        from podberth.cli.render.audit_page import audit_page

        scoped = bool(namespace or selector)
        sys.stdout.write(audit_page(answer, inventory, cluster, pods, scoped=scoped, balance=balance))
    else:
        print_audit(Screen(wide=output == "wide"), summary, findings, splits)
    return conclude(findings, gaps)
