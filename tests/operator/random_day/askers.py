"""Those who evict pods, each under an account of its own, and the test's log of what they were answered.

Every request names a grace period that no other does. A pod that leaves thus shows which request it left by.
"""

import itertools
import time
from enum import Enum
from typing import NamedTuple

from podberth.sandbox.api import Api
from tests.harness import ApiError, name_of
from tests.operator.random_day.oracle import uid_of

DRAINER, DESCHEDULER, REHEARSER, ENGINEER = ACCOUNTS = "drainer", "descheduler", "rehearser", "engineer"
_RBAC = "rbac.authorization.k8s.io"


class Answer(Enum):
    PASSED = "passed"
    HELD = "held by podberth"
    REFUSED = "refused by a budget"
    GONE = "too late"


class Ask(NamedTuple):
    user: str
    pod: dict
    grace: int
    is_dry_run: bool
    answer: Answer
    sent_at: float
    answered_at: float
    revisions: range  # Those that were written while it was under way.


class Request(NamedTuple):
    user: str
    pod: dict
    options: dict


class Askers:
    """Owns the accounts' connections, which end with the history."""

    def __init__(self, cluster, history):
        self._cluster, self._log, self._requests, self._clients = cluster, history.asks, history.requests, {}
        self._graces = itertools.count(100)  # They rise, since a shorter one would overwrite that of a leaving pod.
        plane, common = cluster.plane, {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": "evict"}}
        rule = {"apiGroups": [""], "resources": ["pods/eviction"], "verbs": ["create"]}
        moves = {"apiGroups": ["podberth.dev"], "resources": ["podmoves"], "verbs": ["create"]}
        cluster.create(common | {"kind": "Role", "rules": [rule, moves]})
        subjects = [{"kind": "ServiceAccount", "name": name, "namespace": cluster.namespace} for name in ACCOUNTS]
        role = {"apiGroup": _RBAC, "kind": "Role", "name": "evict"}
        cluster.create(common | {"kind": "RoleBinding", "subjects": subjects, "roleRef": role})
        for name in ACCOUNTS:
            token = plane.service_account_token(cluster.namespace, name)
            self._clients[name] = Api(plane.server, plane.authority.certificate, token)
            history.callback(self._clients[name].close)

    def request_move(self, pod, **request):
        """As a person writes it by hand."""
        name, user = f"{name_of(pod)}-asked-{len(self._requests)}", self._user(ENGINEER)
        self._requests[name] = Request(user, pod, request)
        spec = {"pod": name_of(pod), "podUid": uid_of(pod), "requestedBy": user, "request": request}
        body = {"apiVersion": "podberth.dev/v1alpha1", "kind": "PodMove", "metadata": {"name": name}, "spec": spec}
        self._clients[ENGINEER].request("POST", self._cluster.resource("PodMove").path(self._cluster.namespace), body)

    def _user(self, account):
        return f"system:serviceaccount:{self._cluster.namespace}:{account}"

    def ask(self, account, pod, *, params=None, **options):
        grace, etcd = next(self._graces), self._cluster.plane.etcd
        options |= {"gracePeriodSeconds": grace, "preconditions": {"uid": uid_of(pod)}}
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        path, before, sent_at = self._cluster.path(pod, subresource="eviction"), etcd.revision(), time.monotonic()
        try:
            self._clients[account].request("POST", path, body | {"deleteOptions": options}, params)
            answer = Answer.PASSED
        except ApiError as error:
            if error.status not in (404, 409, 429):
                raise
            answer = Answer.GONE if error.status != 429 else Answer.HELD if error.from_webhook else Answer.REFUSED
        user = self._user(account)
        is_dry_run, answered_at = "dryRun" in options | (params or {}), time.monotonic()
        revisions = range(before + 1, etcd.revision() + 1)
        self._log.append(Ask(user, pod, grace, is_dry_run, answer, sent_at, answered_at, revisions))
        return answer
