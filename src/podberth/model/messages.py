"""The words that decisions answer in, shared by Events, status and the command line."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from msgspec import UNSET, Struct, UnsetType

from podberth.model.objects import Pod
from podberth.model.rules import Taint


class Rule(StrEnum):
    NODE_NAME = "NodeName"
    NODE_SELECTOR = "NodeSelector"
    NODE_AFFINITY = "NodeAffinity"
    TAINTS = "Taints"
    UNSCHEDULABLE = "Unschedulable"
    POD_AFFINITY = "PodAffinity"
    POD_ANTI_AFFINITY = "PodAntiAffinity"
    TOPOLOGY_SPREAD = "TopologySpread"
    RESOURCES = "Resources"
    HOST_PORTS = "HostPorts"
    VOLUME_AFFINITY = "VolumeAffinity"
    VOLUME_IN_USE = "VolumeInUse"
    FOLLOW = "Follow"
    POLICY = "Policy"
    POOLS = "Pools"
    STEERING = "Steering"
    HELD = "Held"
    ANNOTATION = "Annotation"


class Exclusion(NamedTuple):
    """One reason, and the set of nodes that it rules out. The message completes "The node ..."."""

    rule: Rule
    message: str
    nodes: int


class Breach(NamedTuple):
    """Why a pod should move, under one rule. The message completes "The pod ...".

    `peers` are pods whose leaving would mend it just as well.
    """

    rule: str
    message: str
    peers: tuple[Pod, ...] = ()
    of_node_labels: bool = False  # Labelling its node would mend it too, and so would lifting the taint.
    taint: Taint | None = None


class Note(Struct, frozen=True, gc=False):
    """Something to tell the user. `reason` is the Event's reason; the JSON form is stored on pods."""

    rule: str
    reason: str
    message: str
    warning: bool = False
    policy: str | UnsetType = UNSET  # The one that met a limit, if that is what the note is about.


def some(items: Iterable[object], most: int = 3) -> str:
    """Name a few, and count the rest."""
    named = [str(item) for item in items]
    return ", ".join(named[:most]) + (f" and {len(named) - most} more" if len(named) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
