"""Real 429s from the API server's priority and fairness, for one user."""

import ssl
from contextlib import contextmanager
from http.client import HTTPSConnection

from tests.harness.waiting import eventually

_FLOW_CONTROL = "flowcontrol.apiserver.k8s.io/v1"


@contextmanager
def throttled(cluster, user):
    """Every new request of this user is refused, with Retry-After. Watches that are already open go on."""
    metadata = {"name": "throttled"}
    limited = {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
    level = {"type": "Limited", "limited": limited}
    cluster.apply(
        {"apiVersion": _FLOW_CONTROL, "kind": "PriorityLevelConfiguration", "metadata": metadata, "spec": level}
    )
    everything = {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": True}
    rule = {"subjects": [{"kind": "User", "user": {"name": user}}], "resourceRules": [everything]}
    flow = {"priorityLevelConfiguration": metadata, "matchingPrecedence": 2, "rules": [rule]}
    schema = cluster.apply({"apiVersion": _FLOW_CONTROL, "kind": "FlowSchema", "metadata": metadata, "spec": flow})
    seat = None

    def refused():
        nonlocal seat
        if _status(cluster.plane, user) == 429:
            return True
        # Even an empty level runs one request at a time, so take that seat with a body that never comes.
        if seat:
            seat.close()
        seat = _connect(cluster.plane)
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        seat.request("POST", path, headers=_headers(cluster.plane, user) | {"Content-Length": "100"})
        return False

    try:
        eventually(refused, message=f"{user} is throttled")
        yield
    finally:
        cluster.delete(schema)
        if seat:
            seat.close()
    eventually(lambda: _status(cluster.plane, user) != 429)


def _status(plane, user):
    connection = _connect(plane)
    try:
        connection.request("GET", "/api/v1/namespaces/default", headers=_headers(plane, user))
        return connection.getresponse().status
    finally:
        connection.close()


def _connect(plane):
    tls = ssl.create_default_context(cadata=plane.authority.certificate.decode())
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return HTTPSConnection("127.0.0.1", plane.port, context=tls, timeout=30)


def _headers(plane, user):
    return {"Authorization": f"Bearer {plane.token}", "Impersonate-User": user, "Content-Type": "application/json"}
