"""Who asked for a pod's rules to be enforced, and how: its annotations, over the first policy for each rule."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar

from podberth.decisions.matching import Matched, out_of_reach
from podberth.model import names
from podberth.model.moves import MoveRequest
from podberth.model.objects import Pod, PodAnnotations
from podberth.model.policy import Enforce, Policy
from podberth.model.reasons import ENSURER_RULES, EVICTION_RULE, REQUEST_RULE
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
    directives: tuple[Directive, ...] = ()  # Those of Active policies come first.
    problem: str = ""  # An annotation that cannot be read. There are no directives then.
    never: bool = False


_MODES = {mode.lower(): mode for mode in Mode} | {"true": Mode.IF_REPLACEABLE, "false": Mode.NEVER}
_BOOLEANS = {"true": True, "false": False}
_NOT_OPTED_IN = OptIn()


def opt_in_of(pod: Pod, policies: Sequence[Policy]) -> OptIn:
    """Each rule comes from the first Active policy that lists it, and failing that from a DryRun one."""
    if pod.shared.is_daemon or out_of_reach(pod):
        return _NOT_OPTED_IN
    annotations = pod.shared.annotations
    enforcing = tuple(policy for policy in policies if policy.spec.enforce)
    return _opt_in(annotations.enforce, annotations.enforce_after, annotations.ensurer, enforcing)


def rules_supplied_by_others(policy: Policy, policies: Sequence[Policy]) -> str:
    """Which of its rules come from another of a pod's policies, in words. Empty if none does."""
    listed = policy.spec.enforce.rules if policy.spec.enforce else ()
    taken = ((other, [rule for rule in listed if rule in rules]) for other, rules in _suppliers(policies))
    return "; ".join(
        f"{other.kind} {other} supplies {', '.join(rules)}" for other, rules in taken if rules and other is not policy
    )


def directive_for(rule: str, pod: Pod, policies: Sequence[Policy]) -> Directive | None:
    return next((each for each in opt_in_of(pod, policies).directives if rule in each.rules), None)


def requested_directive(request: MoveRequest, pod: Pod, policies: Sequence[Policy]) -> Directive:
    """It needs no policy. The pod's Active ones still say what is protected, and what must not run twice."""
    own = [each for each in opt_in_of(pod, policies).directives if not (each.dry_run or _is_ensurers(each))]
    protect = tuple(dict.fromkeys(name for each in own for name in each.protect)) if own else Enforce().protect
    settings = Enforce(
        method="Evict" if any(each.settings.method == "Evict" for each in own) else "Auto",
        timeout=max([*(each.settings.timeout for each in own), request.timeout], key=parse_duration),
    )
    rules = frozenset({REQUEST_RULE})
    return Directive(Mode.IF_REPLACEABLE, 0.0, rules, None, settings, () if request.force else protect)


def as_seen_by(directive: Directive, matched: Matched) -> Matched:
    """A DryRun policy is judged as if it were Active."""
    return matched._replace(as_if_active=directive.policy) if directive.dry_run else matched


def has_annotations(annotations: PodAnnotations) -> bool:
    return annotations.enforce is not None or annotations.ensurer is not None or annotations.enforce_after is not None


@lru_cache(maxsize=512)
def _opt_in(enforce: str | None, after: str | None, ensurer: str | None, policies: tuple[Policy, ...]) -> OptIn:
    try:
        mode = _choice(names.ENFORCE, enforce, _MODES, "IfReplaceable, Always or Never")
        ensured = _choice(names.ENSURER, ensurer, _BOOLEANS, '"true" or "false"')
        delay = None if after is None else _delay(after)
    except ValueError as error:
        return OptIn(problem=str(error), never=True)
    if mode == Mode.NEVER:
        return OptIn(never=True)
    directives, active = [], [policy for policy in policies if policy.active]
    suppliers: list[tuple[Policy | None, frozenset[str]]] = list(_suppliers(active if mode else policies))
    # A policy for drains alone says nothing of the rules that the annotation asks to have enforced.
    if mode and all(rules == {EVICTION_RULE} for _, rules in suppliers):
        suppliers.append((None, frozenset(Enforce().rules) - {rule for _, rules in suppliers for rule in rules}))
    if ensured and mode is None:
        first = next((policy.spec.enforce for policy in active), None) or Enforce()
        directives.append(Directive(Mode.ALWAYS, delay or 0.0, ENSURER_RULES, None, Enforce(windows=first.windows)))
    for policy, rules in suppliers:
        block = (policy and policy.spec.enforce) or Enforce()
        wait = parse_duration(block.after) if delay is None else delay
        protect = () if mode else block.protect  # The pod's own annotation outranks the protections.
        directives.append(Directive(mode or Mode(block.evict), wait, rules, policy, block, protect))
    return OptIn(tuple(directives))


def _is_ensurers(directive: Directive) -> bool:
    return directive.policy is None and directive.rules == ENSURER_RULES


def _suppliers(policies: Sequence[Policy]) -> Iterator[tuple[Policy, frozenset[str]]]:
    taken: set[str] = set()
    for policy in sorted(policies, key=lambda policy: not policy.active):
        if policy.spec.enforce and (rules := frozenset(policy.spec.enforce.rules) - taken):
            taken |= rules
            yield policy, rules


def _choice(annotation: str, value: str | None, choices: dict[str, T], allowed: str) -> T | None:
    if value is not None and value.strip().lower() not in choices:
        raise ValueError(f'{annotation} is "{value[:60]}", but must be {allowed}')
    return None if value is None else choices[value.strip().lower()]


def _delay(value: str) -> float:
    try:
        return parse_duration(value if len(value) <= 60 else f"{value[:60]}…")
    except ValueError as error:
        raise ValueError(f"{names.ENFORCE_AFTER}: {error}") from None
