"""Who asked for a pod's rules to be enforced, and how: its annotations, over its first policy with `enforce`."""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar

from podberth.decisions.matching import Matched, out_of_reach
from podberth.model import names
from podberth.model.objects import Pod, PodAnnotations
from podberth.model.policy import Enforce, Policy
from podberth.model.reasons import ENSURER_RULES
from podberth.model.units import parse_duration

T = TypeVar("T")


class Mode(StrEnum):
    IF_REPLACEABLE = "IfReplaceable"
    ALWAYS = "Always"
    NEVER = "Never"


class Directive(NamedTuple):
    mode: Mode
    after: float
    rules: frozenset[str]
    policy: Policy | None = None
    settings: Enforce = Enforce()  # For the fields that no annotation overrides.
    protect: tuple[str, ...] = ()

    @property
    def dry_run(self) -> bool:
        """It comes from a DryRun policy, and evicts nothing."""
        return self.policy is not None and not self.policy.active


class OptIn(NamedTuple):
    directives: tuple[Directive, ...] = ()  # The first that has a broken rule counts.
    problem: str = ""  # An annotation that cannot be read. There are no directives then.
    never: bool = False


_MODES = {mode.lower(): mode for mode in Mode} | {"true": Mode.IF_REPLACEABLE, "false": Mode.NEVER}
_BOOLEANS = {"true": True, "false": False}
_NOT_OPTED_IN = OptIn()


def opt_in_of(pod: Pod, policies: Sequence[Policy]) -> OptIn:
    """Only if no Active policy enforces, and no annotation does, a DryRun policy supplies a directive."""
    if pod.shared.is_daemon or out_of_reach(pod):
        return _NOT_OPTED_IN
    annotations = pod.shared.annotations
    enforcing = [policy for policy in policies if policy.spec.enforce]
    policy = next((policy for policy in enforcing if policy.active), None)
    if policy is None and enforcing and annotations.enforce is None:
        policy = enforcing[0]
    return _opt_in(annotations.enforce, annotations.enforce_after, annotations.ensurer, policy)


def directive_for(rule: str, pod: Pod, policies: Sequence[Policy]) -> Directive | None:
    return next((each for each in opt_in_of(pod, policies).directives if rule in each.rules), None)


def as_seen_by(directive: Directive, matched: Matched) -> Matched:
    """A DryRun policy is judged as if it were Active."""
    return matched._replace(as_if_active=directive.policy) if directive.dry_run else matched


def has_annotations(annotations: PodAnnotations) -> bool:
    return annotations.enforce is not None or annotations.ensurer is not None or annotations.enforce_after is not None


@lru_cache(maxsize=512)
def _opt_in(enforce: str | None, after: str | None, ensurer: str | None, policy: Policy | None) -> OptIn:
    try:
        mode = _choice(names.ENFORCE, enforce, _MODES, "IfReplaceable, Always or Never")
        ensured = _choice(names.ENSURER, ensurer, _BOOLEANS, '"true" or "false"')
        delay = None if after is None else _delay(after)
    except ValueError as error:
        return OptIn(problem=str(error), never=True)
    if mode == Mode.NEVER:
        return OptIn(never=True)
    directives, block = [], (policy and policy.spec.enforce) or Enforce()
    if ensured and mode is None:
        settings = Enforce(windows=block.windows if policy and policy.active else ())
        directives.append(Directive(Mode.ALWAYS, delay or 0.0, ENSURER_RULES, None, settings))
    if mode or policy:
        wait = parse_duration(block.after) if delay is None else delay
        protect = () if mode else block.protect  # The pod's own annotation outranks the protections.
        directives.append(Directive(mode or Mode(block.evict), wait, frozenset(block.rules), policy, block, protect))
    return OptIn(tuple(directives))


def _choice(annotation: str, value: str | None, choices: dict[str, T], allowed: str) -> T | None:
    if value is not None and value.strip().lower() not in choices:
        raise ValueError(f'{annotation} is "{value[:60]}", but must be {allowed}')
    return None if value is None else choices[value.strip().lower()]


def _delay(value: str) -> float:
    try:
        return parse_duration(value if len(value) <= 60 else f"{value[:60]}…")
    except ValueError as error:
        raise ValueError(f"{names.ENFORCE_AFTER}: {error}") from None
