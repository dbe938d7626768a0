"""Prometheus metrics. Their names and labels are public; no label holds a pod, a node or error text."""

from itertools import product

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.directives import Mode
from podberth.model.moves import OPEN_PHASES, Method, Phase
from podberth.model.reasons import URGENCIES
from podberth.operator.runtime.namespaced_metrics import NamespacedCounter, NamespacedGauge, NamespaceLabel

disable_created_metrics()  # type: ignore[no-untyped-call]

ADMISSIONS = Counter(
    "podberth_admission_requests_total",
    "Admission requests, by result: changed, unchanged, error or invalid.",
    ["kind", "result"],
)
ADMISSION_SECONDS = Histogram(
    "podberth_admission_duration_seconds",
    "Time taken to answer an admission request.",
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5),
)
WEBHOOK_AVAILABLE = Gauge("podberth_webhook_available", "On the leader: 1 if the API server can call the webhook.")
CERTIFICATE_EXPIRY = Gauge("podberth_certificate_expiry_timestamp_seconds", "When the serving certificate expires.")
HELD_PODS = Gauge("podberth_held_pods", "Pods that wait behind podberth's scheduling gate.")
RELEASES = Counter(
    "podberth_releases_total", "Held pods released, by result: pinned, unpinned or rejected.", ["result"]
)
MISSED = Counter("podberth_missed_pods_total", "Pods that were created without the policies that match them.")

NAMESPACE = NamespaceLabel()
PAUSED = Gauge("podberth_paused", "1 while moves are paused.")
VIOLATIONS = Gauge("podberth_violations", "Pods that break an enforced rule.")
EVICTIONS = Counter("podberth_evictions_total", "Pods evicted, by their first broken rule.", ["rule", "mode"])
# Prometheus sees no increase in a series that begins above zero, and would miss the first wave of evictions.
for _rule, _urgency in URGENCIES.items():
    for _mode in (Mode.IF_REPLACEABLE, Mode.ALWAYS) if _urgency.is_fault else (Mode.IF_REPLACEABLE,):
        EVICTIONS.labels(_rule, _mode)
HOLDS = Counter("podberth_eviction_holds_total", "Evictions held back, once for each pod and reason.", ["reason"])
for _hold in Hold:
    if _hold not in (Hold.MOVING, Hold.DELAYED):
        HOLDS.labels(_hold)
MOVES_HELD = NamespacedGauge("podberth_moves_held", "Pods that should move and are held back.", ["namespace", "reason"])
MOVES = NamespacedCounter(
    "podberth_moves_total",
    "Moves that have ended, by result: Succeeded, Undone, Cancelled or Failed.",
    ["namespace", "method", "result"],
)
MOVES.start_at_zero(NAMESPACE, product(Method, [phase for phase in Phase if phase not in OPEN_PHASES]))
MOVE_SECONDS = Histogram(
    "podberth_move_duration_seconds",
    "From the start of a move that succeeded to its end.",
    ["method"],
    buckets=(1, 5, 15, 30, 60, 120, 300, 600, 1800),
)
for _method in Method:
    MOVE_SECONDS.labels(_method)
MOVES_OPEN = NamespacedGauge("podberth_moves_open", "Moves that are under way.", ["namespace"])
MOVES_OVERDUE = NamespacedGauge(
    "podberth_moves_overdue", "Moves that are still open a minute after their timeout.", ["namespace"]
)
DRAIN_REQUESTS = Counter(
    "podberth_drain_requests_total",
    "Tries of others to evict a pod, by result: held, passed, unmatched or unavailable.",
    ["result"],
)
for _result in ("held", "passed", "unmatched", "unavailable"):
    DRAIN_REQUESTS.labels(_result)
DRAIN_PODS = Gauge("podberth_drain_held_pods", "On the leader: pods whose eviction is held.")
DRAIN_FAILURES = NamespacedCounter(
    "podberth_drain_failures_total",
    "Held evictions that were let through because no replacement became Ready.",
    ["namespace"],
)
DRAIN_FAILURES.start_at_zero(NAMESPACE)

STEERED_NODES = Gauge("podberth_steered_nodes", "Nodes chosen for a steered DaemonSet.", ["namespace", "daemonset"])
BARE_DOMAINS = Gauge(
    "podberth_steered_domains_without_node",
    "Domains where a steered DaemonSet belongs, but no node is eligible.",
    ["namespace", "daemonset"],
)
NODE_WRITES = Counter("podberth_node_label_writes_total", "Node labels written, by action: add or remove.", ["action"])

LEADER = Gauge("podberth_leader", "1 on the replica that holds the Lease.")
WATCH_LIVE = Gauge("podberth_watch_live", "1 while a kind is synced and watched.", ["resource"])
WATCH_PROBLEMS = Counter(
    "podberth_watch_problems_total", "Watch problems, by kind: failed, expired or undecodable.", ["resource", "kind"]
)
RECONCILE_ERRORS = Counter("podberth_reconcile_errors_total", "Reconciles that failed and are retried.", ["controller"])
