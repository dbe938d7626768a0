"""Every change to one kind of object, from a watch of the test's own: polling would miss what is soon undone."""

import json
import ssl
import threading
import time
from http.client import HTTPException, HTTPSConnection
from typing import NamedTuple

from tests.harness import condition, is_terminating


class Entry(NamedTuple):
    type: str
    body: dict
    seen_at: float

    @property
    def version(self):
        return int(self.body["metadata"]["resourceVersion"])


class Journal:
    """Keeps the changes that `keep(type, body)` accepts. It does not survive a restart of the API server."""

    def __init__(self, cluster, kind, keep=lambda _type, _body: True, namespace=""):
        self._entries, self._keep, self._plane = [], keep, cluster.plane
        self._path = cluster.resource(kind).path(namespace or cluster.namespace)
        self._version = cluster.request("GET", self._path)["metadata"]["resourceVersion"]
        self._failure, self._closed = None, False
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed = True

    @property
    def entries(self):
        if self._failure:
            raise RuntimeError(f"the journal has a gap: {self._failure}")
        return list(self._entries)

    def first_by_uid(self):
        return list({entry.body["metadata"]["uid"]: entry for entry in reversed(self.entries)}.values())[::-1]

    def _follow(self):
        tls = ssl.create_default_context(cadata=self._plane.authority.certificate.decode())
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        while not (self._closed or self._failure):
            connection = HTTPSConnection("127.0.0.1", self._plane.port, context=tls, timeout=60)
            query = f"?watch=true&timeoutSeconds=10&allowWatchBookmarks=true&resourceVersion={self._version}"
            try:
                connection.request("GET", self._path + query, headers={"Authorization": f"Bearer {self._plane.token}"})
                for line in connection.getresponse():
                    self._take(json.loads(line))
            except (OSError, HTTPException, KeyError, ValueError) as error:
                self._failure = error
            finally:
                connection.close()

    def _take(self, event):
        kind, body = event["type"], event["object"]
        if kind == "ERROR":
            raise ValueError(body["message"])
        self._version = body["metadata"]["resourceVersion"]
        if kind != "BOOKMARK" and self._keep(kind, body):
            self._entries.append(Entry(kind, body, time.monotonic()))


def evicted(_type, pod):
    return condition(pod, "DisruptionTarget").get("reason") == "EvictionByEvictionAPI"


def leaving(kind, pod):
    return kind == "DELETED" or is_terminating(pod)
