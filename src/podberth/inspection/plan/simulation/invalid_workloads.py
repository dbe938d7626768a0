"""The manifests that the API server would refuse, for a field that decides which pods are made."""

from podberth.decisions.enforce.replacement import ADDED_BY_CONTROLLERS
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.verdict import Outcome
from podberth.model.rules import LabelSelector
from podberth.model.workloads.workload import Workload
from podberth.scheduling.selectors import selects


def is_refused(play: Play, new: Workload, old: Workload | None) -> bool:
    """If so, that is its verdict."""
    if problem := _selector_problem(new, old) or _strategy_problem(new):
        message = f"{problem}, so it makes no pod"
        play.conclude(new.key, Outcome.STRANDED, f"Its {message}")
        action = Action(Verb.PLACE, *new.key, "", f"The {message}.", "Stuck", new.key.reference)
        play.workload_actions[new.key] = action
    return bool(problem)


def _selector_problem(new: Workload, old: Workload | None) -> str:
    """A selector on a label that the controller adds is the controller's own."""
    selector = new.selector
    if new.traits.runs_to_completion or any(each.key in ADDED_BY_CONTROLLERS for each in selector.match_expressions):
        return ""
    if not selects(selector, new.template.labels):
        return f"selector {selector} does not match the labels of its template"
    # A snapshot of release 0.1.0 has no selectors.
    if old and not new.traits.is_custom and old.selector not in (selector, LabelSelector()):
        return f"selector cannot be changed from {old.selector} to {selector}"
    return ""


def _strategy_problem(workload: Workload) -> str:
    strategy = workload.strategy
    if workload.traits.is_custom or strategy.type == "Recreate":
        return ""
    if strategy.type != "RollingUpdate":
        return f'strategy "{strategy.type}" is neither RollingUpdate nor Recreate'
    limits = strategy.rolling_update.max_surge, strategy.rolling_update.max_unavailable
    return "strategy has 0 as both maxSurge and maxUnavailable" if all(each in (0, "0%") for each in limits) else ""
