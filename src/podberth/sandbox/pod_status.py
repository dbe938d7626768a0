"""The status that a kubelet would report, as strategic merge patches, and the annotations that direct it.

Durations are written like `500ms`, `2s` or `1m`, or as `never`. Changing an annotation takes effect at once.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

from podberth.kube.client import Json

START_AFTER = "sandbox.podberth.dev/start-after"  # Bound, but Pending for this long.
READY_AFTER = "sandbox.podberth.dev/ready-after"  # Running, but not Ready for this long.
RUN_FOR = "sandbox.podberth.dev/run-for"  # Succeeds after this long. Without it, a pod runs until it is deleted.
TERMINATE_AFTER = "sandbox.podberth.dev/terminate-after"  # Once deleted, stays Terminating for this long.

# Tells the kubelets' own "not Ready yet" from one that was set by hand.
WARMING_UP = "SandboxWarmingUp"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def readiness(ready: bool, reason: str | None = None) -> Json:
    return {"conditions": [_condition(kind, ready, reason) for kind in ("ContainersReady", "Ready")]}


def running(containers: Iterable[Json], ready: bool) -> Json:
    conditions = readiness(ready, None if ready else WARMING_UP)["conditions"]
    return {
        "phase": "Running",
        "startTime": now(),
        "conditions": [_condition("Initialized", True), *conditions],
        "containerStatuses": _containers(containers, ready, {"running": {"startedAt": now()}}),
    }


def finished(containers: Iterable[Json], succeeded: bool) -> Json:
    end = {"exitCode": 0 if succeeded else 1, "reason": "Completed" if succeeded else "Error", "finishedAt": now()}
    return {
        "phase": "Succeeded" if succeeded else "Failed",
        "containerStatuses": _containers(containers, False, {"terminated": end}),
        **readiness(False, "PodCompleted" if succeeded else "PodFailed"),
    }


def _condition(kind: str, holds: bool, reason: str | None = None) -> Json:
    return {"type": kind, "status": str(holds), "reason": reason, "lastTransitionTime": now()}


def _containers(containers: Iterable[Json], ready: bool, state: Json) -> list[Json]:
    common = {"imageID": "", "ready": ready, "restartCount": 0, "state": state}
    return [{"name": container["name"], "image": container.get("image", ""), **common} for container in containers]
