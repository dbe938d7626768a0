"""The reasons to move a pod: one file for each row of the table in model/reasons.py, behind `reason.Reason`.

The row `PodAffinity` is the class of that name in `pod_affinity.py`. `candidates` walks them, and nothing else needs
to know which there are.
"""

import re
from functools import cache
from importlib import import_module

from podberth.decisions.enforce.reasons.reason import Reason
from podberth.model.reasons import URGENCIES


def _load(rule: str) -> Reason:
    file = re.sub(r"(?<=.)([A-Z])", r"_\1", rule).lower()
    reason: Reason = getattr(import_module(f"{__name__}.{file}"), rule)()
    return reason


@cache
def reasons(rules: frozenset[str] = frozenset(URGENCIES), *, for_workloads: bool | None = None) -> tuple[Reason, ...]:
    """Those of these rules, in the order of the table."""
    loaded = (_load(rule) for rule in URGENCIES if rule in rules)
    return tuple(reason for reason in loaded if for_workloads in (None, reason.judges_workloads))


def reason_for(rule: str) -> Reason | None:
    return next(iter(reasons(frozenset({rule}))), None) if rule in URGENCIES else None
