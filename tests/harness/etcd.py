"""Direct access to the sandbox's etcd, for what the API server cannot do: compaction, bulk loads and bulk deletes."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from itertools import islice
from typing import Any

import urllib3

from podberth.sandbox.errors import SandboxError

MAX_OPERATIONS = 1000
MAX_REQUEST_BYTES = 32 * 2**20
_BATCH = 200


class Etcd:
    def __init__(self, url: str) -> None:
        self.url = url
        self._http = urllib3.PoolManager(retries=False, timeout=120, maxsize=4)

    def revision(self) -> int:
        return int(self._call("range", {"key": _text(b"/")})["header"]["revision"])

    def compact(self) -> None:
        """Forget all history, so that older resourceVersions and continue tokens expire."""
        revision = self._call("put", {"key": _text(b"/sandbox/compacted")})["header"]["revision"]
        self._call("compaction", {"revision": revision, "physical": True})

    def keys(self, prefix: str) -> dict[str, int]:
        """Each key under the prefix, with the revision that created it."""
        start = prefix.encode()
        span = {"key": _text(start), "range_end": _text(start + b"\xff"), "keys_only": True}
        found = self._call("range", span).get("kvs", [])
        return {b64decode(item["key"]).decode(): int(item["create_revision"]) for item in found}

    def put(self, items: Iterable[tuple[str, bytes]]) -> None:
        """The API server reads JSON under keys such as /registry/pods/NAMESPACE/NAME and /registry/minions/NAME."""
        self._transact({"request_put": {"key": _text(key.encode()), "value": _text(value)}} for key, value in items)

    def delete(self, keys: Iterable[str]) -> None:
        self._transact({"request_delete_range": {"key": _text(key.encode())}} for key in keys)

    def close(self) -> None:
        self._http.clear()

    def _transact(self, operations: Iterable[dict[str, Any]]) -> None:
        remaining = iter(operations)
        while batch := list(islice(remaining, _BATCH)):
            self._call("txn", {"success": batch})

    def _call(self, method: str, body: dict[str, Any]) -> Any:
        try:
            response = self._http.request("POST", f"{self.url}/v3/kv/{method}", json=body)
        except urllib3.exceptions.HTTPError as error:
            raise SandboxError(f"no answer from etcd: {error}") from error
        if response.status != 200:
            raise SandboxError(f"etcd refused a {method}: {response.data.decode(errors='replace')[:500]}")
        return response.json()


def _text(data: bytes) -> str:
    return b64encode(data).decode()
