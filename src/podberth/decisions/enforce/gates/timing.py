"""The gates that hold a pod which could move, until its time has come."""

from podberth.decisions.enforce import windows
from podberth.decisions.enforce.decision import Decision
from podberth.decisions.enforce.destination import is_contested
from podberth.decisions.enforce.gates.review import Objection, Review
from podberth.model.moves import Method
from podberth.model.pause import why_paused
from podberth.model.reasons import URGENCIES
from podberth.scheduling.budgets import budget_objection

_SCHEDULER_RETRY_SECONDS = 12.0  # It backs off from a Pending pod for up to ten, and looks once a second.


def delay_running(review: Review) -> Objection:
    delay, candidate, route = review.conditions.delay, review.candidate, review.route
    if delay is None or candidate.request or (not candidate.is_delayed and route.method == Method.SURGE):
        return None
    if candidate.urgency.spares_others and review.wave.has_begun:
        return None  # The first pod of the wave has waited for all.
    broken_since = min(delay.broken_since[rule] for rule in candidate.rules if URGENCIES[rule].delayed)
    if review.now < (due := max(broken_since, delay.movable_since) + candidate.directive.after):
        return Decision(why="its delay has not passed", retry_at=due)
    replacement = route.destination.replacement
    just_appeared = delay.waited_for_room and review.now < delay.movable_since + _SCHEDULER_RETRY_SECONDS
    if just_appeared and replacement and is_contested(replacement.node, review.cluster):
        return Decision(why="a Pending pod may be about to take the same room", retry_at=review.now + 1)
    return None


def webhook_down(review: Review) -> Objection:
    candidate = review.candidate
    needed = (
        review.needs_webhook or (candidate.needs_replacement and candidate.matched.placing) or review.route.direction
    )
    if needed and not review.conditions.webhook_up:
        return "the webhook is unavailable, so its replacement would not be placed"
    return None


def paused(review: Review) -> Objection:
    pause = review.cluster.pause
    why = why_paused(pause, review.now)
    return Decision(why=why, retry_at=pause.until) if pause and why else None


def outside_windows(review: Review) -> Objection:
    allowed = review.candidate.directive.settings.windows
    if (opening := windows.opens_at(allowed, review.now)) is None:
        return None
    return Decision(why=f"its policy starts moves only in the windows {windows.describe(allowed)}", retry_at=opening)


def dry_run(review: Review) -> Objection:
    directive = review.candidate.directive
    if not (review.conditions.dry_run or directive.dry_run):
        return None
    details = [f"policy {directive.policy}"] if directive.dry_run else []
    details += ["its replacement would start first"] if review.route.method == Method.SURGE else []
    return "it would be evicted, but this is a dry run" + (f" ({'; '.join(details)})" if details else "")


def budget_refuses(review: Review) -> Objection:
    return budget_objection(review.pod, review.cluster, with_extra_pod=review.route.method == Method.SURGE)


def rate_limited(review: Review) -> Objection:
    return review.conditions.rate_limit if review.candidate.is_capped or review.conditions.stopped else None
