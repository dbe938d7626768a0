"""Filling in the template of a workload that names another object for it, as an Argo Rollout's workloadRef does."""

from msgspec.structs import replace

from podberth.decisions.place.placement import resubmitted
from podberth.inspection.inventory import Inventory
from podberth.model.objects import Labels, Pod
from podberth.model.workloads.workload import Workload
from podberth.scheduling.selectors import selects


def fill_templates(inventory: Inventory) -> None:
    """Where the source was not read, a running pod stands in for it."""
    for key, workload in inventory.workloads.items():
        if source := workload.source_key:
            lender = inventory.workloads.get(source)
            if model := lender.template if lender else _newest_pod(workload, inventory):
                inventory.workloads[key] = _with_template(workload, model, lender.fingerprints if lender else ())


def with_borrowers(applied: list[Workload], inventory: Inventory) -> list[Workload]:
    """The workloads of manifests with their templates, and then those of the cluster whose source is among them."""
    new: dict[tuple[str, str, str], Workload] = {workload.key: workload for workload in applied}
    known = inventory.workloads
    borrowers = (each for key, each in sorted(known.items()) if each.source_key in new and key not in new)

    def filled(workload: Workload) -> Workload:
        source, old = workload.source_key, known.get(workload.key)
        lender = source and (
            new.get(source) or known.get(source) or (old if old and old.source_key == source else None)
        )
        if not (lender and lender.has_template):
            return workload
        return _with_template(workload, lender.template, lender.fingerprints)

    return [filled(workload) for workload in (*applied, *borrowers)]


def _newest_pod(workload: Workload, inventory: Inventory) -> Pod | None:
    pods = (p for p in inventory.pods() if p.namespace == workload.namespace and selects(workload.selector, p.labels))
    newest = max(pods, key=lambda pod: (pod.created, pod.name), default=None)
    return newest and resubmitted(newest)


def _with_template(workload: Workload, model: Pod, fingerprints: tuple[str, ...]) -> Workload:
    assert workload.template_source
    own = workload.template.shared
    shared = replace(model.shared, owners=own.owners, controller=own.controller)
    labels = Labels(model.labels | workload.template_source.labels)
    template = replace(model, name=workload.name, labels=labels, shared=shared)
    return replace(workload, template=template, has_template=True, fingerprints=fingerprints)
