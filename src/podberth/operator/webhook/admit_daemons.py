"""Answering admission requests for DaemonSets and their pods."""

from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.steer.opt_in import Limits, has_key, opt_in_annotation, steer_key, steered_ahead_of, steering_of
from podberth.decisions.steer.template import Template, carried_over, may_inject, steered_template, unsteered_template
from podberth.kube.client import Json
from podberth.model.decoding import decode_daemon_set
from podberth.model.objects import DaemonSet, Pod
from podberth.operator.runtime.cache import Cache
from podberth.operator.runtime.patches import annotation_operations, placement_operations, template_annotations
from podberth.operator.runtime.settings import Settings
from podberth.operator.webhook.admission_request import Request, annotations_of, know_namespace


async def admit_daemon_set(request: Request, cache: Cache, settings: Settings) -> list[Json]:
    new = decode_daemon_set(request.object)
    old = None if request.operation == "CREATE" else decode_daemon_set(request.old_object)
    if not new.name:
        return []  # Its name is still to be generated; the controller opts it in afterwards.
    if cache.synced:
        await know_namespace(cache, new.namespace)
    elif old is None:
        return []
    template = _template(new, old, cache, settings.steering)
    operations = placement_operations("/spec/template/spec", new.template.shared.placement, template.placement)
    return operations + annotation_operations(annotations_of(request), template_annotations(template))


def _template(new: DaemonSet, old: DaemonSet | None, cache: Cache, limits: Limits) -> Template:
    was_steered = old is not None and has_key(old)
    if old and not cache.live:
        # A policy or a node label may be missing from the index, so nothing starts or ends on its word.
        stays = was_steered and opt_in_annotation(new) != "false"
        return carried_over(new, old) if stays else unsteered_template(new, old)
    ahead = steered_ahead_of(old or new, cache.cluster, was_steered=was_steered)
    steering, _ = steering_of(new, cache.cluster, limits, ahead, was_steered=was_steered)
    if steering and may_inject(steering, old, cache.cluster, limits):
        return steered_template(steering, old)
    return unsteered_template(new, old)


def admit_daemon_pod(pod: Pod) -> list[Json]:
    """The label has done the work of these terms. Left in, they would keep other pods off the node."""
    placement, controller = pod.shared.placement, pod.shared.controller
    if controller and steer_key(pod.namespace, controller.name) in placement.node_selector:
        return placement_operations("/spec", placement, without_required_pod_rules(placement))
    return []
