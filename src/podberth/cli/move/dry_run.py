"""`move --dry-run`: the requests are played as `plan` plays any change."""

import sys

from podberth.cli.options import Origin
from podberth.cli.render.data import DATA_FORMATS
from podberth.cli.render.plan_answer import plan_answer
from podberth.cli.render.terminal import conclude, notice
from podberth.cli.render.text import print_plan
from podberth.cli.sources.survey import survey
from podberth.decisions.enforce.requests import behind, why_out_of_reach
from podberth.inspection.gaps import find_gaps
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.changes import Changes
from podberth.inspection.plan.planner import Planner
from podberth.model.moves import MoveRequest, request_for
from podberth.model.objects import Pod


def plan_moves(origin: Origin, pods: list[Pod], request: MoveRequest, output: str) -> int:
    """Returns the exit status that the moves would have."""
    inventory, _ = survey(origin)
    cluster, changes = inventory.index(), Changes()
    ahead = {pod: cluster.moves.open_request(pod) for pod in pods}
    for pod in pods:
        changes.objects.append(("PodMove", request_for(pod, request, f"{pod.name}-(request)", "you", inventory.now)))
    gaps, plan = find_gaps(inventory, cluster), Planner(inventory, cluster).play(changes)
    if output in DATA_FORMATS:
        sys.stdout.write(DATA_FORMATS[output](plan_answer(plan, gaps)))
    else:
        print_plan(plan, partial=bool(gaps), wide=True)
    for pod in pods:
        if why := why_out_of_reach(pod):
            notice(f"note: {pod} would stay: {why}")
        elif record := ahead[pod]:
            notice(f"note: {pod} would wait: {behind(record)}")
    moved = {(action.namespace, action.name) for action in plan.actions if action.action == Verb.EVICT}
    return conclude([pod for pod in pods if (pod.namespace, pod.name) not in moved], gaps)
