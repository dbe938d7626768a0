"""The spec of PlacementPolicy and ClusterPlacementPolicy."""

from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from podberth.model.policy import DAYS
from podberth.model.schema import Boolean, Choice, Integer, List, Object, Rule, Syntax, Text, cel_filled
from podberth.model.schema_pod import (
    AFFINITY,
    LABEL_KEY,
    OBJECT_NAME,
    SPREAD,
    SUBDOMAIN,
    TOLERATION,
    label_keys,
    label_selector,
    labels,
)

GROUP = "podberth.dev"
VERSION = "v1alpha1"

_DURATION = Syntax(
    "a duration such as 30s, 1m30s or 1.5h (units ms, s, m and h), or 0", "0|([0-9]+([.][0-9]+)?(ms|s|m|h))+", 32
)
_API_GROUP = Syntax(
    "an API group without a version, such as apps or k8up.io, or empty for the core group", f"({SUBDOMAIN})?", 253
)
_KIND = Syntax("a kind such as CronJob", "[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?", 63)
_OWNER_NAME = Syntax("an object's name, without wildcards, '/' or spaces", "[^/%* ]+", 253)
_DEFAULT_RULES = ("NodeSelector", "NodeAffinity", "PodAffinity", "PodAntiAffinity", "Policy")

_OWNERS = List(
    "The pod needs one of these owners, anywhere up its chain of ownerReferences. "
    "A DaemonSet is reached only by an entry that gives its kind and name.",
    Object(
        "An owner, at any version of its API group.",
        {
            "apiGroup": Text('The API group, such as apps, batch or k8up.io. The core group is "".', _API_GROUP),
            "kind": Text("The kind, such as CronJob.", _KIND),
            "name": Text("The owner's name. Left out, any owner of this kind will do.", _OWNER_NAME),
        },
        required=("apiGroup", "kind"),
    ),
    max_items=32,
    min_items=1,
)
_NO_NAMESPACE_SELECTOR = Rule(
    "is only for a ClusterPlacementPolicy, since a PlacementPolicy reaches its own namespace alone",
    "!has(self.namespaceSelector)",
    lambda it: "namespaceSelector" not in it,
    "namespaceSelector",
)
_NO_SYSTEM_CLASS = Rule(
    "may name a system-* class only in a ClusterPlacementPolicy",
    "!self.startsWith('system-')",
    lambda name: not name.startswith("system-"),
)
_SELECTOR_PARTS = [
    (selector, part)
    for selector in ("podSelector", "namespaceSelector")
    for part in ("matchLabels", "matchExpressions")
]


def _narrows(entry: dict[str, Any]) -> bool:
    return "owners" in entry or any(entry.get(selector, {}).get(part) for selector, part in _SELECTOR_PARTS)


_NOT_EVERY_POD = Rule(
    "needs owners or a selector that is not empty, or it would exclude every pod",
    " || ".join(
        ["has(self.owners)"]
        + [f"(has(self.{selector}) && {cel_filled(f'self.{selector}.{part}')})" for selector, part in _SELECTOR_PARTS]
    ),
    _narrows,
)


def _pods(description: str, *rules: Rule, namespaced: bool) -> Object:
    # A namespaced policy declares namespaceSelector too: were it pruned instead of refused, the policy would widen.
    return Object(
        description,
        {
            "podSelector": label_selector("Labels that the pod must have."),
            "namespaceSelector": label_selector(
                "Refused here: only a ClusterPlacementPolicy selects namespaces."
                if namespaced
                else "Labels that the pod's namespace must have. kube-system and kube-node-lease are never reached."
            ),
            "owners": _OWNERS,
        },
        rules=(*rules, _NO_NAMESPACE_SELECTOR) if namespaced else rules,
    )


def _other_pod(description: str, **more: Text) -> Object:
    return Object(
        f"{description} Among several, a Ready one is taken first, then the oldest.",
        {
            "podSelector": label_selector("Labels that the other pod must have."),
            "matchLabelKeys": label_keys(
                "Labels whose values both pods must share. A pod that lacks one of them matches nothing."
            ),
            **more,
        },
        required=("podSelector",),
    )


def _place(*, namespaced: bool) -> Object:
    return Object(
        "Rules added to a pod when it is created. They narrow what the pod asks for; running pods are not changed.",
        {
            "nodeSelector": labels("Labels that the node must have. On a key that the pod sets itself, the pod wins."),
            "tolerations": List("Tolerations to add. The pod keeps its own.", TOLERATION, max_items=64),
            "affinity": AFFINITY,
            "topologySpreadConstraints": SPREAD,
            "priorityClassName": Text(
                "The PriorityClass for a pod that names none, or has the global default. A class that does not exist "
                "is skipped." + (" The system-* classes are refused." if namespaced else ""),
                OBJECT_NAME,
                rules=(_NO_SYSTEM_CLASS,) if namespaced else (),
            ),
            "followVolumes": Boolean("Run on the node where the pod's ReadWriteOnce claims are in use.", default=True),
            "follow": _other_pod(
                "Run beside another pod of the same namespace.",
                topologyKey=Text(
                    "The node label whose value both pods' nodes must share.",
                    LABEL_KEY,
                    default="kubernetes.io/hostname",
                ),
            ),
            "inheritFrom": _other_pod(
                "Take the nodeSelector, node affinity and tolerations of another pod of the same namespace."
            ),
            "wait": Text(
                "The longest that a pod is held, from its creation, for its volume or the other pod to settle. "
                "Then it is released unpinned. A duration such as 90s or 2m.",
                _DURATION,
                default="2m",
            ),
            "onConflict": Choice(
                "For a pod tied to a node that fails this policy's node rules. Yield leaves those rules out, except "
                "kubernetes.io/os and kubernetes.io/arch. Keep applies them, and the pod stays Pending.",
                ("Yield", "Keep"),
                default="Yield",
            ),
        },
    )


def _is_time_zone(name: str) -> bool:
    try:
        return bool(ZoneInfo(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False


_TIME_OF_DAY = Syntax('a time of day from "00:00" to "23:59"', "([01][0-9]|2[0-3]):[0-5][0-9]", 5)
_WINDOW = Object(
    "A time of the week, by the wall clock: an hour that daylight saving skips or repeats is skipped or repeated.",
    {
        "days": List(
            "The days on which the window starts. Left out, every day.",
            Choice("A day of the week.", DAYS),
            max_items=7,
            min_items=1,
            unique=True,
        ),
        "start": Text("When the window opens.", _TIME_OF_DAY),
        "end": Text("When it closes. If this is not later than start, it closes on the next day.", _TIME_OF_DAY),
        "timeZone": Text(
            "The time zone of days, start and end.",
            Syntax("a time zone's name, such as Europe/Zurich", "[A-Z][-+A-Za-z0-9_/]*", 64, use_cel=False),
            default="UTC",
            rules=(
                Rule(
                    "must be a time zone of the IANA database, such as Europe/Zurich or UTC",
                    "self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
                    _is_time_zone,
                ),
            ),
        ),
    },
    required=("start", "end"),
)
_ENFORCE = Object(
    "Move a running pod whose node no longer meets its rules. Disruption budgets are respected.",
    {
        "after": Text("How long a rule must stay broken. A duration such as 30s or 5m.", _DURATION, default="30s"),
        "evict": Choice(
            "IfReplaceable evicts only a pod that a controller will replace and that fits another node. "
            "Always evicts regardless.",
            ("IfReplaceable", "Always"),
            default="IfReplaceable",
        ),
        "rules": List(
            "The rules to enforce. Policy is what the policies would require of the pod today; "
            "Taints is an untolerated NoSchedule taint. Drain (a cordoned node), TopologySpread (beyond maxSkew) "
            "and Preferences (preferred affinity) move a pod only by starting its replacement first.",
            Choice("A rule.", (*_DEFAULT_RULES, "Taints", "Drain", "TopologySpread", "Preferences")),
            max_items=len(_DEFAULT_RULES) + 4,
            min_items=1,
            unique=True,
            default=list(_DEFAULT_RULES),
        ),
        "method": Choice(
            "Surge starts the replacement first, and holds a pod for which that is not possible. "
            "Evict removes the pod first. Auto surges where it can, and otherwise evicts.",
            ("Auto", "Surge", "Evict"),
            default="Auto",
        ),
        "timeout": Text(
            "How long a surge waits for its replacement to be Ready before it is undone.", _DURATION, default="10m"
        ),
        "scaleUp": Boolean(
            "For a required rule or Drain, surge although no node has room, so that an autoscaler adds one.",
            default=False,
        ),
        "protect": List(
            "Pods that stay, unless their own podberth.dev/enforce annotation says otherwise. DoNotDisrupt: marked "
            "against eviction for Karpenter, the Cluster Autoscaler or the descheduler. LocalData: with a hostPath, or "
            "an emptyDir on disk. Claims: with a PersistentVolumeClaim. Critical: of a system-*-critical class.",
            Choice("A protection.", ("DoNotDisrupt", "LocalData", "Claims", "Critical")),
            max_items=4,
            unique=True,
            default=["DoNotDisrupt"],
        ),
        "windows": List("Moves start only inside one of these. Without any, at any time.", _WINDOW, max_items=16),
    },
)


def _spec(*, namespaced: bool) -> Object:
    return Object(
        "Which pods the policy is about, and what it does to them. It needs match, and place or enforce.",
        {
            "match": _pods(
                "The pods meant. Every field given must hold; {} is every pod in reach.", namespaced=namespaced
            ),
            "exclude": List(
                "A pod that meets one of these entries is left alone.",
                _pods("Pods to leave alone. Every field given must hold.", _NOT_EVERY_POD, namespaced=namespaced),
                max_items=16,
            ),
            "priority": Integer(
                "The order among policies: cluster policies first, then the higher priority, then by name.", default=0
            ),
            "mode": Choice("DryRun decides and reports, but changes nothing.", ("Active", "DryRun"), default="Active"),
            "place": _place(namespaced=namespaced),
            "enforce": _ENFORCE,
        },
        required=("match",),
        rules=(
            Rule(
                "needs place or enforce",
                "has(self.place) || has(self.enforce)",
                lambda it: "place" in it or "enforce" in it,
            ),
        ),
    )


SPECS = {"PlacementPolicy": _spec(namespaced=True), "ClusterPlacementPolicy": _spec(namespaced=False)}
