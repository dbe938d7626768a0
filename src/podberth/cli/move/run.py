"""What `move` does once its flags are read."""

import asyncio
import signal
import sys

from podberth.cli.errors import CLEAN, FINDINGS
from podberth.cli.move.answer import Outcome, PodAnswer, answer_of, print_answer, print_progress
from podberth.cli.move.following import Requests
from podberth.cli.move.selection import Order, Selection, select_pods
from podberth.cli.options import Origin, check_name
from podberth.cli.render.data import DATA_FORMATS
from podberth.cli.render.terminal import notice
from podberth.kube.client import Client
from podberth.kube.config import Connection, connection_from
from podberth.kube.flags import ConnectionFlags
from podberth.model.names import OWNER_GROUPS

_INTERRUPTED = 128 + signal.SIGINT


def run_move(flags: ConnectionFlags, order: Order, output: str, *, waits: bool, is_dry_run: bool) -> int:
    """Returns the exit status."""
    if order.namespace is not None:
        check_name("--namespace", order.namespace)
    selection = asyncio.run(_select(connection := connection_from(flags), order))
    if not (selection.pods or order.targets or order.all_namespaces):
        notice(f"note: only namespace {order.namespace or connection.namespace} was searched; -A searches all")
    if is_dry_run:
        from podberth.cli.move.dry_run import plan_moves

        return plan_moves(Origin((), flags, order.namespace, OWNER_GROUPS), selection.pods, order.request, output)
    client = Client(connection_from(flags), patient=True)
    requests = Requests(client, selection.pods, order.request, _print_at_once if output == "text" else _print_aside)
    status = CLEAN
    try:
        asyncio.run(_ask(client, requests, waits=waits))
    except KeyboardInterrupt:
        status = _INTERRUPTED
    answers = [each for each in requests.answers if each.pod_move or each.outcome != Outcome.OPEN]
    answer = answer_of(answers, selection.already_there)
    if output == "text":
        print_answer(answer)
    else:
        sys.stdout.write(DATA_FORMATS[output](answer))
    sys.stdout.flush()
    outcomes = {each.outcome for each in answers}
    if Outcome.OPEN in outcomes or status:
        notice(f"The moves that were asked for go on. Follow them:  kubectl get {requests.selection} -o wide -w")
        notice(f"Take back those that have not ended:  kubectl delete {requests.selection}")
    bad = {Outcome.STAYED, Outcome.FAILED, *([Outcome.OPEN] if waits else [])}
    return status or (FINDINGS if outcomes & bad else CLEAN)


async def _select(connection: Connection, order: Order) -> Selection:
    async with Client(connection, patient=True) as client:
        return await select_pods(client, order)


async def _ask(client: Client, requests: Requests, *, waits: bool) -> None:
    async with client:
        await requests.create()
        if waits:
            await requests.follow()


def _print_at_once(pod: PodAnswer) -> None:
    print_progress(pod)
    sys.stdout.flush()


def _print_aside(pod: PodAnswer) -> None:
    """Standard output has only the answer then."""
    notice(f"{pod.label:<11}{pod.line}")
