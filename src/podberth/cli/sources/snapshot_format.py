"""The snapshot: a List of objects cut down to the fields named here, and a header with the format's version.

Fields are allowed by name, never removed by name, so nothing that a later Kubernetes adds can leak.
"""

from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from podberth.inspection.operator_state import OperatorState
from podberth.model.names import ENFORCE, PAUSED, SCALE_DOWN_DISABLED
from podberth.model.objects import PodAnnotations, SteerAnnotations
from podberth.model.security import OTHER_VOLUME_TYPES
from podberth.model.wire import Source, decode
from podberth.model.workloads import USER_KINDS
from podberth.model.workloads.fingerprints import SNAPSHOT_FIELD, fingerprints_of
from podberth.model.workloads.kind import WorkloadKind

HEADER = "podberthSnapshot"
VERSION = 1


class Header(Struct, rename="camel"):
    version: int
    taken_at: float = 0.0
    namespace: str = ""  # The context's, for objects that name none.
    listed: list[str] = []
    gaps: list[str] = []
    cluster: str = ""  # The name of the context.
    operator: OperatorState | None = None
    keeps_security: bool = False


def _whole(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), Any)


_ANNOTATIONS = {
    field.encode_name: Any
    for annotations in (PodAnnotations, SteerAnnotations)
    for field in msgspec.structs.fields(annotations)
}
_OWNED = _whole("name namespace uid ownerReferences") | {"annotations": {ENFORCE: Any}}
_METADATA = _OWNED | _whole("resourceVersion generation creationTimestamp deletionTimestamp labels")
_METADATA |= {"annotations": _ANNOTATIONS | {PAUSED: Any, SCALE_DOWN_DISABLED: Any}}
_SECURITY = _whole("privileged allowPrivilegeEscalation runAsNonRoot runAsUser procMount") | {
    **dict.fromkeys(("seccompProfile", "appArmorProfile"), _whole("type")),
    "capabilities": _whole("add drop"),
    "seLinuxOptions": _whole("type user role"),
    "windowsOptions": _whole("hostProcess"),
    "sysctls": [_whole("name")],
}
_CONTAINERS = [
    _whole("name resources restartPolicy")
    | {"ports": [_whole("containerPort hostPort hostIP protocol")], "restartPolicyRules": [_whole("action")]}
    | {"volumeMounts": [_whole("name mountPath readOnly")], "securityContext": _SECURITY}
]
_PRESENCE_ONLY: dict[str, Any] = {name: {} for name in ("ephemeral", *OTHER_VOLUME_TYPES)}
_POD_SPEC: dict[str, Any] = _whole(
    "nodeName nodeSelector affinity tolerations topologySpreadConstraints priorityClassName priority schedulerName "
    "schedulingGates resources overhead hostNetwork"
) | {
    **_whole("runtimeClassName activeDeadlineSeconds hostUsers restartPolicy preemptionPolicy"),
    "terminationGracePeriodSeconds": Any,
    "schedulingGroup": {},
    "workloadRef": {},
    "containers": _CONTAINERS,
    "initContainers": _CONTAINERS,
    "resourceClaims": [_whole("name")],
    "volumes": [_whole("name persistentVolumeClaim") | _PRESENCE_ONLY | {"emptyDir": _whole("medium")}],
    **_whole("hostPID hostIPC"),
    "securityContext": _SECURITY,
    "os": _whole("name"),
}
_CONTAINER_STATUSES = [_whole("name resources allocatedResources")]
_CONDITIONS = [_whole("type status reason")]
_POD_METADATA = {"labels": Any, "annotations": _ANNOTATIONS}
_TEMPLATE = {"metadata": _POD_METADATA, "spec": _POD_SPEC}
_POD_MAKER = _whole("replicas parallelism suspend paused selector strategy updateStrategy minReadySeconds ordinals") | {
    "template": _TEMPLATE,
    "volumeClaimTemplates": [{"metadata": _whole("name")}],
}


_AMOUNT = _whole("value averageValue averageUtilization")
_METRIC = _whole("name container") | {"metric": _whole("name"), "target": _AMOUNT, "current": _AMOUNT}
_METRICS = [dict.fromkeys(("resource", "containerResource", "pods", "object", "external"), _METRIC)]


def _kept_of_workload(kind: WorkloadKind) -> dict[str, Any]:
    if kind.rolls_out:
        return {"spec": _POD_MAKER, "status": _whole("observedGeneration replicas updatedReplicas updateRevision")}
    if kind.runs_daemons:
        return {"spec": _POD_MAKER, "status": _whole("observedGeneration")}
    return {"spec": {"jobTemplate": {"spec": _POD_MAKER}} if kind.is_periodic else _POD_MAKER}


_KEPT: dict[str, dict[str, Any]] = {
    "Pod": {
        "spec": _POD_SPEC,
        "status": {
            "phase": Any,
            "conditions": [_whole("type status reason lastTransitionTime")],
            **_whole("resources allocatedResources startTime"),
            "extendedResourceClaimStatus": {},
            "containerStatuses": _CONTAINER_STATUSES,
            "initContainerStatuses": _CONTAINER_STATUSES,
        },
    },
    "Node": {
        "spec": _whole("taints unschedulable"),
        "status": _whole("allocatable capacity") | {"conditions": _CONDITIONS},
    },
    "Namespace": {},
    "PersistentVolumeClaim": {"spec": _whole("accessModes volumeName"), "status": _whole("accessModes phase")},
    "PersistentVolume": {
        "spec": {"nodeAffinity": Any, "csi": _whole("driver"), "claimRef": _whole("namespace name")}
        | {name: {} for name in ("nfs", "cephfs", "hostPath")}
    },
    "CSINode": {"spec": {"drivers": [_whole("name allocatable")]}},
    "CSIDriver": {"spec": _whole("attachRequired preventPodSchedulingIfMissing")},
    "DeviceClass": {"spec": _whole("extendedResourceName")},
    "RuntimeClass": {"scheduling": _whole("nodeSelector tolerations"), "overhead": _whole("podFixed")},
    "LimitRange": {"spec": {"limits": [_whole("type min max default defaultRequest maxLimitRequestRatio")]}},
    "ResourceQuota": {"spec": _whole("hard scopes scopeSelector"), "status": _whole("used")},
    "HorizontalPodAutoscaler": {
        "spec": _whole("scaleTargetRef minReplicas maxReplicas")
        | {"metrics": _METRICS, "behavior": dict.fromkeys(("scaleUp", "scaleDown"), _whole("selectPolicy tolerance"))},
        "status": {"currentMetrics": _METRICS},
    },
    "PriorityClass": _whole("value globalDefault"),
    "PodDisruptionBudget": {
        "spec": _whole("selector unhealthyPodEvictionPolicy minAvailable maxUnavailable"),
        "status": _whole("disruptionsAllowed currentHealthy desiredHealthy observedGeneration")
        | {"conditions": _CONDITIONS},
    },
    **{name: _kept_of_workload(kind) for name, kind in USER_KINDS.items() if not kind.is_custom},
    # The rest of its strategy holds the arguments of analyses and plugins, which may be secret.
    "Rollout": {
        "spec": _whole("replicas selector minReadySeconds paused restartAt")
        | {"template": _TEMPLATE, "workloadRef": _whole("kind name")}
        | {
            "strategy": {
                "canary": _whole("maxSurge maxUnavailable dynamicStableScale")
                | {"stableMetadata": _POD_METADATA, "trafficRouting": {}},
                "blueGreen": {"activeMetadata": _POD_METADATA},
            }
        },
        "status": _whole("observedGeneration replicas updatedReplicas currentPodHash stableRS abort restartedAt")
        | {"blueGreen": _whole("activeSelector"), "pauseConditions": [_whole("reason")]},
    },
    "PodMove": _whole("spec status"),
    "PlacementPolicy": _whole("spec status"),
    "ClusterPlacementPolicy": _whole("spec status"),
}


def cut_down(api_version: str, kind: str, raw: Source, *, owner_only: bool) -> bytes:
    """Raises ValueError."""
    kept: Any = decode(raw, _shape_of("" if owner_only else kind))
    kept.field0, kept.field1 = api_version, kind  # The API server leaves these out of the items of a list.
    with suppress(ValueError):  # Without them, a plan says that it cannot compare the template.
        if not owner_only and kind in USER_KINDS and (fingerprints := fingerprints_of(raw, USER_KINDS[kind])):
            kept = msgspec.to_builtins(kept) | {SNAPSHOT_FIELD: fingerprints}
    return msgspec.json.encode(kept)


@cache
def _shape_of(kind: str) -> Any:
    return _shape(
        _whole("apiVersion kind") | ({"metadata": _METADATA, **_KEPT[kind]} if kind else {"metadata": _OWNED})
    )


def _shape(kept: Any) -> Any:
    """A type that msgspec decodes just the kept fields into, skipping the rest unbuilt."""
    if kept is Any:
        return Any
    if isinstance(kept, list):
        return list[_shape(kept[0])]  # type: ignore[misc]
    names = {f"field{position}": name for position, name in enumerate(kept)}
    fields: list[Any] = [(field, _shape(kept[name]), None) for field, name in names.items()]
    return msgspec.defstruct("Kept", fields, rename=names, omit_defaults=True)
