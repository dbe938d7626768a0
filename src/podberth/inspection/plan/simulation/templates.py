"""What applying a manifest makes of a workload, and whether that gives its pods a new template."""

from collections.abc import Iterable, Mapping
from operator import attrgetter

from msgspec.structs import replace

from podberth.decisions.enforce.replacement import ADDED_BY_CONTROLLERS
from podberth.inspection.plan.simulation.world import World
from podberth.model.objects import Labels, Pod
from podberth.model.requests import decode_demands, pod_limits
from podberth.model.workloads.workload import Workload
from podberth.scheduling.pod_security import security_objection

_NEEDS = attrgetter("shared.placement", "shared.annotations", "shared.requests", "shared.host_ports", "claims", "node")
_REVISION_LABELS = tuple(label for label in ADDED_BY_CONTROLLERS if label.endswith("hash"))


def as_applied(new: Workload, old: Workload | None, world: World) -> Workload:
    """What the manifest leaves out stays as the cluster has it."""
    if old is None:
        return new
    as_owner = new.as_owner._replace(never_enforce=new.as_owner.never_enforce or old.as_owner.never_enforce)
    replicas, paused = (new if new.states_replicas else old).replicas, (old if new.paused is None else new).paused
    strategy = (new if new.states_strategy else old).strategy
    new = replace(new, replicas=replicas, as_owner=as_owner, paused=paused, strategy=strategy)
    if paused or not has_new_template(new, old):
        # The pods that it makes, and any rollout that is under way, are as before.
        new = replace(new, template=old.template, fingerprints=old.fingerprints)
        return replace(new, outdated=old.outdated, revision=old.revision)
    model = next(iter(world.replicas(new.key)), None)
    return replace(new, template=_as_its_pods_get_it(new.template, old.template, model, world)) if model else new


def makes_new_pods(new: Workload, old: Workload | None) -> bool:
    return old is None or new.replicas > old.replicas or has_new_template(new, old)


def has_new_template(new: Workload, old: Workload) -> bool:
    """To its pods, a stored template is new once a pause, a partition or a strategy no longer keeps it back."""
    if new.paused:
        return False
    if (old.has_older_pods and _releases_rollout(new, old)) or _has_other_fingerprint(new, old):
        return True
    # The API server adds labels to a Job's template.
    has_new_labels = not new.template.labels.items() <= old.template.labels.items()
    return has_new_labels or _NEEDS(new.template) != _NEEDS(old.template) or _limits(new) != _limits(old)


def restarted_daemon_sets(
    manifests: Iterable[Workload], known: Mapping[tuple[str, str, str], Workload]
) -> dict[tuple[str, str], Workload]:
    """A change of placement is left to steering, which also writes there."""
    pairs = ((new, known[new.key]) for new in manifests if new.traits.runs_daemons and new.key in known)
    return {
        (new.namespace, new.name): new
        for new, old in pairs
        if not new.waits_for_deletion
        if _ends_on_delete(new, old)
        or _has_other_fingerprint(new, old)
        or new.template.shared.requests != old.template.shared.requests
    }


def is_rolled(pod: Pod, workload: Workload) -> bool:
    """Whether its controller replaces it for a new template. A StatefulSet can spare some members, or all."""
    is_spared = workload.traits.has_members and workload.is_below_partition(pod)
    return not (is_spared or workload.waits_for_deletion)


def _releases_rollout(new: Workload, old: Workload) -> bool:
    spares_fewer = new.first_updated_ordinal < old.first_updated_ordinal or _ends_on_delete(new, old)
    return bool(old.paused) or spares_fewer or new.strategy != old.strategy


def _ends_on_delete(new: Workload, old: Workload) -> bool:
    return old.waits_for_deletion and not new.waits_for_deletion


def _has_other_fingerprint(new: Workload, old: Workload) -> bool:
    return bool(new.fingerprints and old.fingerprints) and new.fingerprints[0] not in old.fingerprints


def _limits(workload: Workload) -> dict[str, int]:
    return dict(pod_limits(decode_demands(workload.template.shared.demands)))


def _as_its_pods_get_it(template: Pod, old_template: Pod, running: Pod, world: World) -> Pod:
    """With a revision of its own, which `matchLabelKeys` may name."""
    revision = {label: "(new)" for label in _REVISION_LABELS if label in running.labels}
    template = replace(template, labels=Labels(template.labels | revision))
    objection = security_objection(template, world.cluster)
    if objection and objection == security_objection(old_template, world.cluster):
        # If the running pod complies although its template does not, a webhook has mended it, and will again.
        template = replace(template, shared=replace(template.shared, security=running.shared.security))
    return template
