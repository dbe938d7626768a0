"""Answering admission requests for DaemonSets and their pods."""

from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.roster import consider, has_key, steer_key
from podberth.decisions.template import may_inject, steered_template, unsteered_template
from podberth.kube.client import Json
from podberth.model.decoding import decode_daemon_set
from podberth.model.objects import Pod
from podberth.operator.admission_request import Request, annotations_of, know_namespace
from podberth.operator.cache import Cache
from podberth.operator.patches import annotation_operations, placement_operations, template_annotations
from podberth.operator.settings import Settings


async def admit_daemon_set(request: Request, cache: Cache, settings: Settings) -> list[Json]:
    new = decode_daemon_set(request.object)
    old = None if request.operation == "CREATE" else decode_daemon_set(request.old_object)
    if not new.name:
        return []  # Its name is still to be generated; the controller opts it in afterwards.
    if cache.synced:
        await know_namespace(cache, new.namespace)
    was_steered = old is not None and has_key(old)
    others = sum(
        has_key(d) and (d.namespace, d.name) != (new.namespace, new.name) for d in cache.cluster.daemon_sets.values()
    )
    steering, _ = consider(new, cache.cluster, settings.steering, others, was_steered=was_steered)
    if steering and may_inject(steering, old, cache.cluster) and (was_steered or cache.synced):
        template = steered_template(steering, old)
    elif cache.synced:
        template = unsteered_template(new, old)._replace(key=new.marks.key if steering else "")
    else:
        return []
    present = annotations_of(request)
    operations = placement_operations("/spec/template/spec", new.template.traits.placement, template.placement)
    return operations + annotation_operations(present, template_annotations(template))


def admit_daemon_pod(pod: Pod) -> list[Json]:
    """The label has done the work of these terms. Left in, they would keep other pods off the node."""
    placement, controller = pod.traits.placement, pod.traits.controller
    if controller and steer_key(pod.namespace, controller.name) in placement.node_selector:
        return placement_operations("/spec", placement, without_required_pod_rules(placement))
    return []
