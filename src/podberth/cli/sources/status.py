"""What `status` shows, read from the Lease, podberth's namespace, the policies and the PodMoves."""

import time
from contextlib import suppress

import msgspec

from podberth.cli.errors import CommandError
from podberth.cli.sources.installation import Leader, read_leader
from podberth.cli.sources.reader_role import how_to_get_access
from podberth.decisions.enforce.evictions import describe_hold
from podberth.decisions.enforce.progress import is_overdue
from podberth.kube import resources
from podberth.kube.client import Client, Json
from podberth.kube.errors import ApiError
from podberth.kube.resources import Resource
from podberth.model.decoding import decode_namespace
from podberth.model.messages import counted, some
from podberth.model.moves import PodMove, decode_pod_move
from podberth.model.objects import PauseNote
from podberth.model.pause import parse_pause
from podberth.model.wire import rfc3339, seconds
from podberth.operator.runtime.report import HeldPods, Published, Watch, Webhook
from podberth.operator.webhook.secret_path import without_secret

_INSTALL_CRDS = "install them with: podberth crds | kubectl apply --server-side -f -"
_LAST_MOVES = 10


class LeaderStatus(Published):
    identity: str
    since: str
    version: str = ""
    dry_run: bool = False
    max_evictions_per_minute: int | None = None


class PauseStatus(Published):
    until: str | None
    message: str
    by: str  # These three are empty for a pause that was set by hand.
    at: str
    reason: str


class UnreadyPolicy(Published, kw_only=True):
    kind: str
    namespace: str = ""
    name: str
    reason: str = ""
    message: str = ""


class LastMove(Published):
    namespace: str
    name: str
    workload: str
    pod: str
    from_node: str = msgspec.field(name="from")
    to: str
    rule: str
    method: str
    phase: str
    message: str
    started_at: str
    requested_by: str


class HeldEviction(Published):
    namespace: str
    name: str  # Of its PodMove.
    pod: str
    from_node: str = msgspec.field(name="from")
    requested_by: str
    requested_at: str
    deadline: str
    phase: str
    message: str


class Status(Published, kw_only=True):
    """This is the JSON of `podberth status`. What only a leader knows is null or empty without one."""

    summary: str = ""
    namespace: str
    problems: list[str] = []
    notes: list[str] = []
    leader: LeaderStatus | None = None
    webhook: Webhook | None = None
    watches: list[Watch] = []
    pause: PauseStatus | None = None
    policies: int = 0
    policies_not_ready: list[UnreadyPolicy] = []
    gated_pods: int = 0
    held: list[HeldPods] = []
    held_evictions: list[HeldEviction] = []
    open_moves: int = 0
    last_moves: list[LastMove] = []
    gaps: list[str] = []


async def read_status(client: Client, namespace: str) -> Status:
    status = Status(namespace=namespace)
    try:
        _note_leader(status, await read_leader(client, namespace))
    except ApiError as error:
        if error.status != 403:
            raise
        raise CommandError(f"{error}; {await how_to_get_access(client)}") from error
    errors: list[ApiError] = []
    await _read_pause(status, client, errors)
    for resource in (resources.CLUSTER_POLICIES, resources.POLICIES):
        await _read_policies(status, client, resource, errors)
    if count := len(status.policies_not_ready):
        status.problems.append(f"{count} {'policy is' if count == 1 else 'policies are'} not Ready.")
    await _read_moves(status, client, errors)
    if any(error.status == 403 for error in errors):
        (status.gaps or status.notes).append(await how_to_get_access(client))
    verdict = "works, as far as could be read" if status.gaps else "works"
    verdict = f"has {counted(len(status.problems), 'problem')}" if status.problems else verdict
    status.summary = f"podberth {verdict}." + (f" Moves are {status.pause.message}." if status.pause else "")
    # If anyone makes the webhook fail closed, the API server's errors name its address, and moves' messages quote them.
    return msgspec.json.decode(without_secret(msgspec.json.encode(status).decode()), type=Status)


def _note_leader(status: Status, leader: Leader | None) -> None:
    if leader is None:
        status.problems.append(
            "No replica leads, so no pod is moved or released and no DaemonSet is steered. "
            f"See: kubectl -n {status.namespace} get pods"
        )
        return
    status.leader = LeaderStatus(identity=leader.identity, since=leader.since)
    if not (report := leader.report):
        status.problems.append(f"The leader, {leader.identity}, reports nothing. See its log.")
        return
    status.leader.version, status.leader.dry_run = report.version, report.dry_run
    status.leader.max_evictions_per_minute = report.max_evictions_per_minute
    status.webhook, status.watches = report.webhook, report.watches
    status.gated_pods, status.held = report.gated_pods, report.held
    if report.webhook and report.webhook.message:
        status.problems.append(f"Pods are not being placed: {report.webhook.message}.")
    for watch in report.watches:
        if not watch.live:
            cause = watch.message or "it is listing them again"
            status.problems.append(f"The watch on {watch.resource} is down, so nothing is moved: {cause}.")
    status.problems += report.problems
    status.notes += report.notes


async def _read_pause(status: Status, client: Client, errors: list[ApiError]) -> None:
    try:
        own = decode_namespace((await client.request("GET", resources.NAMESPACES.path(name=status.namespace))).body)
    except ApiError as error:
        errors.append(error)
        status.gaps.append(f"whether moves are paused cannot be read: {error}")
        return
    pause = parse_pause(own.paused, own.pause_note)
    if pause and pause.holds(time.time()):
        until, note = pause.annotation if pause.until else None, pause.note or PauseNote()
        status.pause = PauseStatus(until=until, message=pause.describe(), by=note.by, at=note.at, reason=note.reason)
        if pause.unreadable:
            status.problems.append("The pause cannot be read, and so holds. Run `podberth pause` or `podberth resume`.")


async def _read_moves(status: Status, client: Client, errors: list[ApiError]) -> None:
    moves: list[PodMove] = []

    def take(raw: msgspec.Raw) -> None:
        with suppress(ValueError):  # The leader passes over such a record too, and logs it.
            moves.append(decode_pod_move(raw))

    try:
        await client.list_each(resources.POD_MOVES, take, paged=True)
    except ApiError as error:
        errors.append(error)
        # If the operator cannot record its moves either, its own report makes that a problem.
        status.notes.append(f"The last moves are not shown, since podmoves cannot be listed: {error}")
    moves.sort(key=_started, reverse=True)
    status.open_moves = sum(move.is_open for move in moves)
    status.last_moves = [_last_move(move) for move in moves[:_LAST_MOVES]]
    # A request that is joining a surge has two records for a moment, and the surge's says more.
    holding = sorted((move for move in moves if move.holds_eviction), key=lambda move: not move.is_pending)
    by_pod = {move.spec.pod_uid: move for move in holding}
    status.held_evictions = [_held_eviction(m) for m in sorted(by_pod.values(), key=lambda m: (m.requested_at, m.key))]
    timed = (move for move in moves if move.is_open and move.spec.deadline)
    if late := [f"{m.namespace}/{m.name}" for m in timed if is_overdue(seconds(m.spec.deadline), time.time())]:
        status.problems.append(f"{counted(len(late), 'move')} should have ended by now: podmove {some(late)}.")


def _started(move: PodMove) -> float:
    return seconds(move.spec.started_at) or move.created


def _last_move(move: PodMove) -> LastMove:
    spec = move.spec
    return LastMove(
        namespace=move.namespace,
        name=move.name,
        workload=f"{spec.workload.kind}/{spec.workload.name}" if spec.workload else f"Pod/{spec.pod}",
        pod=spec.pod,
        from_node=spec.from_node,
        to=move.status.to,
        rule=spec.rule,
        method=spec.method or "",
        phase=move.status.phase,
        message=move.status.message,
        started_at=rfc3339(_started(move)),
        requested_by=spec.requested_by,
    )


def _held_eviction(move: PodMove) -> HeldEviction:
    return HeldEviction(
        namespace=move.namespace,
        name=move.name,
        pod=move.spec.pod,
        from_node=move.spec.from_node,
        requested_by=move.spec.requested_by,
        requested_at=rfc3339(move.requested_at),
        deadline=rfc3339(seconds(move.spec.deadline)),
        phase=move.status.phase,
        message=describe_hold(move),
    )


async def _read_policies(status: Status, client: Client, resource: Resource, errors: list[ApiError]) -> None:
    try:
        policies = await client.list(resource, paged=True)
    except ApiError as error:
        errors.append(error)
        if error.status == 404:
            status.problems.append(f"The CRD {resource.plural}.{resource.group} is missing; {_INSTALL_CRDS}")
        else:
            status.gaps.append(f"{resource.plural} cannot be listed: {error}")
        return
    status.policies += len(policies)
    for policy in policies:
        conditions, metadata = policy.get("status", {}).get("conditions") or (), policy["metadata"]
        ready: Json = next((condition for condition in conditions if condition["type"] == "Ready"), {})
        if ready.get("observedGeneration") != metadata["generation"]:
            ready = {"reason": "Pending", "message": "no leader has reported on this version of it yet"}
        if ready.get("status") != "True":
            # A condition has its reason and message under these names, and the metadata its namespace and name.
            status.policies_not_ready.append(msgspec.convert(metadata | ready | {"kind": resource.kind}, UnreadyPolicy))
