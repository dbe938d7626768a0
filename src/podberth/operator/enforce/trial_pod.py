"""Asks admission, by a dry run, whether it would let a pod's replacement in. Its rules may have become stricter."""

from podberth.decisions.enforce.replacement import ADDED_BY_CONTROLLERS
from podberth.kube import resources
from podberth.kube.client import MERGE_PATCH, METADATA_ONLY, Client, Json
from podberth.kube.errors import ApiError
from podberth.model.objects import Pod
from podberth.model.workloads import kind_of

_DRY_RUN = {"dryRun": "All"}
_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_SET_LATER = ("nodeName", "ephemeralContainers", "schedulingGates")


async def try_replacement(client: Client, pod: Pod) -> None:
    """Raises ApiError with the words of a refusal."""
    if not (body := await _as_submitted(client, pod)):
        return
    try:
        path = resources.PODS.path(pod.namespace)
        await client.request("POST", path, body=body, params=_DRY_RUN, accept=METADATA_ONLY)
    except ApiError as error:
        if _got_past_admission(error):
            return
        if error.status != 403 or await _may_create_pods(client, pod.namespace):
            raise
        # Without that right, the next best evidence is whether admission would still accept the pod as it is.
        path = resources.PODS.path(pod.namespace, pod.name)
        await client.request("PATCH", path, body={}, content_type=MERGE_PATCH, params=_DRY_RUN, accept=METADATA_ONLY)


async def _as_submitted(client: Client, pod: Pod) -> Json | None:
    """From its controller's template, or else like the running pod. None if either has gone."""
    if not (controller := pod.shared.controller):
        return None
    kind, running = kind_of(controller), dict[str, Json](spec={})
    if pod.claims or not kind.keeps_replicas:
        if not (found := await client.get(resources.PODS, pod.namespace, pod.name)):
            return None
        running = found
    template = running
    if kind.keeps_replicas:
        resource = resources.Resource(kind.api_version, kind.name, kind.plural)
        if not (owner := await client.get(resource, pod.namespace, controller.name)):
            return None
        template = owner["spec"]["template"]
    given, spec = template.get("metadata") or {}, {k: v for k, v in template["spec"].items() if k not in _SET_LATER}
    # A StatefulSet adds its members' claims, and they replace any volume of the same name.
    claims = [volume for volume in running["spec"].get("volumes", ()) if "persistentVolumeClaim" in volume]
    spec["volumes"] = list({volume["name"]: volume for volume in (*spec.get("volumes", ()), *claims)}.values())
    added = {key: pod.labels[key] for key in ADDED_BY_CONTROLLERS if key in pod.labels}
    name = (
        {"name": pod.name} if kind.has_members or not kind.keeps_replicas else {"generateName": f"{controller.name}-"}
    )
    metadata = {"labels": given.get("labels", {}) | added, "annotations": given.get("annotations", {})}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {**name, **metadata, "ownerReferences": [controller]},
        "spec": spec,
    }


def _got_past_admission(error: ApiError) -> bool:
    """Whether the answer is about the trial, and would not be given to the real replacement."""
    name_is_taken = error.status == 409
    # The old pod still counts. Quota is the last admission plugin, and only its words tell its refusal from others.
    over_quota = error.status == 403 and "exceeded quota: " in error.message
    # The API server's own validation names a field. It refuses what it has itself added to a running pod.
    malformed = error.status == 422 and any(cause.get("field") for cause in error.causes)
    return not error.from_webhook and (name_is_taken or over_quota or malformed)


async def _may_create_pods(client: Client, namespace: str) -> bool:
    spec = {"resourceAttributes": {"namespace": namespace, "verb": "create", "resource": "pods"}}
    review = await client.json("POST", _ACCESS_REVIEWS, body={"spec": spec})
    return bool(review["status"]["allowed"])
