"""Limits on what policies can add to one pod or DaemonSet. Without them, crossed terms grow as a product."""

from collections.abc import Sequence

import msgspec

from podberth.model.messages import Note, Rule
from podberth.model.policy import Policy
from podberth.model.rules import NodeTerm

LIMIT_EXCEEDED = "LimitExceeded"

MAX_POLICIES = 32
MAX_TERMS = 256
MAX_RULE_BYTES = 256 * 1024
"""This holds for each of: a pod's own rules, the `place` sections together, all it inherits, and crossed terms."""
MAX_STEERING_TERMS = 32
"""Each required pod affinity or anti-affinity term of a steered DaemonSet is a query that the index keeps current."""

POLICY_LIMIT = f"the limit is {MAX_POLICIES} policies"
RULE_BYTES_LIMIT = f"the limit of {MAX_RULE_BYTES // 1024} KiB"
CROSSING_LIMIT = f"crossed with the other terms, it would exceed {RULE_BYTES_LIMIT} or {MAX_TERMS} terms"


def json_size(value: object) -> int:
    return len(msgspec.json.encode(value))


def can_cross(own: Sequence[NodeTerm] | None, added: Sequence[NodeTerm] | None) -> bool:
    """Whether crossing these terms stays within the limits. It is told without crossing them."""
    if own is None or added is None:
        return True
    size = json_size(own) * len(added) + json_size(added) * len(own)
    return len(own) * len(added) <= MAX_TERMS and size <= MAX_RULE_BYTES


def within_limits(policies: Sequence[Policy]) -> tuple[list[Policy], list[Note]]:
    """The policies with `place` that can apply together, and a note for each that is left out.

    They are taken in order, so a namespace's policy never pushes a cluster policy out.
    """
    kept: list[Policy] = []
    notes, room = [], MAX_RULE_BYTES
    for policy in (policy for policy in policies if policy.spec.place):
        if len(kept) == MAX_POLICIES:
            notes.append(limit_note(policy, "the rules", POLICY_LIMIT))
        elif (size := json_size(policy.spec.place)) > room:
            notes.append(limit_note(policy, "the rules", f"with those before them, they exceed {RULE_BYTES_LIMIT}"))
        else:
            kept.append(policy)
            room -= size
    return kept, notes


def limit_note(policy: Policy, what: str, why: str) -> Note:
    message = f"does not get {what} (policy {policy}): {why}"
    return Note(Rule.POLICY, LIMIT_EXCEEDED, message, warning=True, policy=str(policy))


def limit_met_by(policy: Policy, notes: Sequence[Note]) -> Note | None:
    return next((note for note in notes if note.policy == str(policy)), None)
