"""How much of the operator's memory one namespace can take with large objects of one kind."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

import msgspec
from msgspec.structs import astuple, replace

from podberth.decisions.limits import LIMIT_EXCEEDED, json_size
from podberth.model import names
from podberth.model.decoding import Object
from podberth.model.messages import Note, Rule
from podberth.model.objects import Labels, Pod, PodAnnotations
from podberth.model.policy import Policy, PolicySpec
from podberth.model.rules import Placement
from podberth.scheduling.cluster import key_of

NAMESPACE_BYTES = 2 * 2**20
_ORDINARY_BYTES = 8 * 1024  # This much of an object is free, so that ordinary pods never count.
_LEAST_POLICY_BYTES = 2 * 1024  # Every policy costs time as well, so a namespace can have 1,024 at most.
_KEPT_ENTRIES = 24
_KEPT_TEXT = 1024

_Charge = tuple[int, int]
"""The hash of a part's JSON, and its cost. Replicas share their parts in memory, so equal charges count once."""


@dataclass
class _Account:
    by_name: dict[str, list[_Charge]] = field(default_factory=dict)
    charges: Counter[_Charge] = field(default_factory=Counter)
    total: int = 0


class Footprint:
    """Owns each namespace's account of bytes.

    Objects are admitted as they come. One that found no room gets another chance whenever it changes.
    """

    def __init__(self, kind: str) -> None:
        self._limit = f"the limit of {NAMESPACE_BYTES // 2**20} MiB that podberth keeps of a namespace's {kind} objects"
        self._accounts: dict[str, _Account] = {}

    def admit(self, new: Object, source_bytes: int) -> Object:
        """The object or, past the limit, a stand-in for it. Raises ValueError for a kind that can do without one."""
        if source_bytes <= _ORDINARY_BYTES and not self._accounts and not isinstance(new, Policy):
            return new
        namespace, name = key_of(new)
        if not namespace or self._charge(namespace, name, _charges(new, source_bytes)):
            return new
        if isinstance(new, Pod):
            return _without_rules(new, f"is left alone: with its rules and labels, it exceeds {self._limit}")
        problem = f"it exceeds {self._limit}; shrink or delete others, then change it so that it is read again"
        if isinstance(new, Policy):
            return replace(new, spec=PolicySpec(), problems=(problem,))
        raise ValueError(problem)

    def reserve(self, namespace: str, name: str, kept: object) -> None:
        """For what is kept outside the watched kinds. Raises ValueError past the limit."""
        if not self._charge(namespace, name, _beyond_ordinary(kept)):
            raise ValueError(f"it exceeds {self._limit}")

    def release_everywhere(self, name: str) -> None:
        for namespace in list(self._accounts):
            self.release(namespace, name)

    def release(self, namespace: str, name: str) -> None:
        if not (account := self._accounts.get(namespace)):
            return
        for charge in account.by_name.pop(name, ()):
            account.charges[charge] -= 1
            if not account.charges[charge]:
                del account.charges[charge]
                account.total -= charge[1]
        if not account.by_name:
            del self._accounts[namespace]

    def _charge(self, namespace: str, name: str, charges: list[_Charge]) -> bool:
        """Replace the object's charges. Returns False, with none left, if there is no room for the new ones."""
        self.release(namespace, name)
        if not charges:
            return True
        account = self._accounts.get(namespace, _Account())
        total = account.total + sum(charge[1] for charge in charges if charge not in account.charges)
        if total <= NAMESPACE_BYTES:
            account.by_name[name], account.total = charges, total
            account.charges.update(charges)
            self._accounts[namespace] = account
        return total <= NAMESPACE_BYTES


def _charges(new: Object, source_bytes: int) -> list[_Charge]:
    if isinstance(new, Policy):
        return [(hash(new.name), max(json_size((new.spec, new.problems)), _LEAST_POLICY_BYTES))]
    if source_bytes <= _ORDINARY_BYTES:
        return []
    if not isinstance(new, Pod):
        return _beyond_ordinary(new)
    placement = new.shared.placement
    rest = replace(new.shared, placement=replace(placement, affinity=None))
    return _beyond_ordinary(placement.affinity, (rest, new.labels, new.claims, new.gates))


def _beyond_ordinary(*parts: object) -> list[_Charge]:
    encoded = (msgspec.json.encode(part) for part in parts)
    return [(hash(part), len(part) - _ORDINARY_BYTES) for part in encoded if len(part) > _ORDINARY_BYTES]


def _without_rules(pod: Pod, why: str) -> Pod:
    """It still takes up room on its node and holds its claims, but no policy reaches it and it is never moved."""
    shared = pod.shared
    annotations = PodAnnotations(
        *(value[:_KEPT_TEXT] if isinstance(value, str) else value for value in astuple(shared.annotations))
    )
    notes = msgspec.json.encode([Note(Rule.POLICY, LIMIT_EXCEEDED, why, warning=True)]).decode()
    controller = shared.controller if json_size(shared.controller) <= _KEPT_TEXT else None
    shared = replace(
        shared,
        placement=Placement(),
        annotations=replace(annotations, enforce="Never", placed_by="", original="", added=None, notes=notes),
        owners=(controller,) if controller else (),
        controller=controller,
        requests={key: shared.requests[key] for key in sorted(shared.requests, key=len)[:_KEPT_ENTRIES]},
        host_ports=shared.host_ports[:_KEPT_ENTRIES],
        unchecked=(names.TOO_LARGE,),
        demands=b"{}",
    )
    claims = tuple(claim[:_KEPT_TEXT] for claim in pod.claims[:_KEPT_ENTRIES])
    return replace(
        pod,
        labels=Labels(islice(pod.labels.items(), _KEPT_ENTRIES)),
        shared=shared,
        claims=claims,
        ephemeral_claims=tuple(claim for claim in claims if claim in pod.ephemeral_claims),
        gates=(names.GATE,) if pod.gated else pod.gates[:1],
    )
