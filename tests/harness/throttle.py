"""Real 429s from the API server's priority and fairness, for one user."""

import ssl
from contextlib import closing, contextmanager
from http.client import HTTPSConnection

from tests.harness.waiting import eventually

_FLOW_CONTROL = "flowcontrol.apiserver.k8s.io/v1"
_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


@contextmanager
def throttled(cluster, user, verbs=("*",), precedence=2):
    """This user's new requests with these verbs are refused, with Retry-After. Open watches go on."""
    metadata = {"name": "throttled"}
    limited = {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}
    spec = {"type": "Limited", "limited": limited}
    level = cluster.apply(
        {"apiVersion": _FLOW_CONTROL, "kind": "PriorityLevelConfiguration", "metadata": metadata, "spec": spec}
    )
    everything = {"verbs": verbs, "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": True}
    probes = everything | {"verbs": ["create"], "resources": ["selfsubjectaccessreviews"]}
    rule = {"subjects": [{"kind": "User", "user": {"name": user}}], "resourceRules": [everything, probes]}
    flow = {"priorityLevelConfiguration": metadata, "matchingPrecedence": precedence, "rules": [rule]}
    schema = cluster.apply({"apiVersion": _FLOW_CONTROL, "kind": "FlowSchema", "metadata": metadata, "spec": flow})

    def is_in_level():
        return _probe(cluster.plane, user).getheader("X-Kubernetes-PF-PriorityLevel-UID") == level["metadata"]["uid"]

    try:
        eventually(is_in_level, message=f"the requests of {user} go to the empty level")
        # A 429 alone shows nothing: any request of this user may have the seat for a moment.
        with closing(eventually(lambda: _take_seat(cluster.plane, user), message="the level's one seat is held")):
            yield
    finally:
        cluster.delete(schema)
    eventually(lambda: not is_in_level())


def _take_seat(plane, user):
    """Even an empty level runs one request at a time, so take that seat with a body that never comes.

    The server asks for the body only once the request has the seat.
    """
    connection = _connect(plane)
    headers = _headers(plane, user) | {"Content-Length": "100", "Expect": "100-continue"}
    connection.request("POST", _REVIEWS, headers=headers)
    if connection.sock.recv(1024).startswith(b"HTTP/1.1 100"):
        return connection
    connection.close()
    return None


def _probe(plane, user):
    with closing(_connect(plane)) as connection:
        connection.request("POST", _REVIEWS, "{}", headers=_headers(plane, user))
        return connection.getresponse()


def _connect(plane):
    tls = ssl.create_default_context(cadata=plane.authority.certificate.decode())
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return HTTPSConnection("127.0.0.1", plane.port, context=tls, timeout=30)


def _headers(plane, user):
    return {"Authorization": f"Bearer {plane.token}", "Impersonate-User": user, "Content-Type": "application/json"}
