"""A synchronous client for any kind of object, as plain dicts. For scripts and tests, where speed is secondary."""

import builtins
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import msgspec
import urllib3

from podberth.kube import resources
from podberth.kube.client import APPLY_PATCH, JSON, JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, Json
from podberth.kube.errors import ApiError, TransportError, ignoring
from podberth.kube.resources import Resource, group_path
from podberth.sandbox.errors import SandboxError

# An object, of which only kind, namespace and name count; or a kind ("Pod"), to be followed by a name.
Target = Json | str
Selector = Mapping[str, str] | str | None

ALL_NAMESPACES = "*"


class Api:
    """Refusals raise ApiError. Where no namespace is given, `self.namespace` is meant."""

    def __init__(self, server: str, ca: bytes, token: str, namespace: str = "default") -> None:
        self.server, self.namespace = server, namespace
        self._token = token
        tls = ssl.create_default_context(cadata=ca.decode())
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._http = urllib3.PoolManager(ssl_context=tls, retries=False, timeout=70, maxsize=16)
        self._resources = [value for value in vars(resources).values() if isinstance(value, Resource)]

    def close(self) -> None:
        self._http.clear()

    def request(
        self, method: str, path: str, body: Any = None, params: Mapping[str, str] | None = None, media: str = JSON
    ) -> Any:
        """The decoded answer, or its text if it is not JSON."""
        response = self._send(method, path, body, params, media)
        is_json = response.headers.get("Content-Type", "").startswith(JSON)
        return msgspec.json.decode(response.data) if is_json else response.data.decode()

    def changes_since(self, listed: Json, kind: str) -> builtins.list[Json]:
        """Every watch event since this list was made. It takes a second, or more if the server is behind."""
        path, version = self.resource(kind).path(self.namespace), listed["metadata"]["resourceVersion"]
        now, changes = self.request("GET", path), []
        seen, wanted = ({item["metadata"]["resourceVersion"] for item in each["items"]} for each in (listed, now))
        living = {item["metadata"]["uid"] for item in listed["items"]}
        while True:
            watch = {"watch": "true", "timeoutSeconds": "1", "resourceVersion": version}
            for change in msgspec.json.Decoder(Json).decode_lines(self._send("GET", path, None, watch, JSON).data):
                changes.append(change)
                metadata = change["object"]["metadata"]
                seen.add(version := metadata["resourceVersion"])
                (living.discard if change["type"] == "DELETED" else living.add)(metadata["uid"])
            has_passed = int(version) >= int(now["metadata"]["resourceVersion"])
            if has_passed or (wanted <= seen and len(living) == len(wanted)):
                return changes

    def _send(
        self, method: str, path: str, body: Any, params: Mapping[str, str] | None, media: str
    ) -> urllib3.BaseHTTPResponse:
        try:
            response = self._http.request(
                method,
                self.server + path + (f"?{urlencode(params)}" if params else ""),
                body=None if body is None else msgspec.json.encode(body),
                headers={"Authorization": f"Bearer {self._token}", "Content-Type": media},
            )
        except urllib3.exceptions.HTTPError as error:
            raise TransportError(f"no answer from the API server at {self.server}: {error}") from error
        if response.status >= 300:
            raise ApiError(response.status, response.data, response.headers.get("Retry-After"))
        return response

    def create(self, body: Json, *, dry_run: bool = False) -> Json:
        resource, namespace, _ = self._locate(body)
        return self._object("POST", resource.path(namespace), body, {"dryRun": "All"} if dry_run else None)

    def apply(self, body: Json, *, manager: str = "sandbox", force: bool = True) -> Json:
        """Server-side apply."""
        params = {"fieldManager": manager, "force": str(force).lower()}
        return self._object("PATCH", self.path(body), body, params, APPLY_PATCH)

    def replace(self, body: Json) -> Json:
        return self._object("PUT", self.path(body), body)

    def get(self, target: Target, name: str = "", *, namespace: str = "") -> Json:
        return self._object("GET", self.path(target, name, namespace=namespace))

    def find(self, target: Target, name: str = "", *, namespace: str = "") -> Json | None:
        """Like `get`, but None if there is no such object."""
        with ignoring(404):
            return self.get(target, name, namespace=namespace)
        return None

    def list(self, kind: str, labels: Selector = None, *, namespace: str = "", fields: str = "") -> builtins.list[Json]:
        """The namespace "*" means all."""
        resource = self.resource(kind)
        if labels is not None and not isinstance(labels, str):
            labels = ",".join(f"{key}={value}" for key, value in labels.items())
        path = resource.path("" if namespace == ALL_NAMESPACES else namespace or self.namespace)
        items = self.request("GET", path, params={"labelSelector": labels or "", "fieldSelector": fields})["items"]
        return [{"apiVersion": resource.api_version, "kind": resource.kind, **item} for item in items or ()]

    def patch(
        self, target: Json, patch: Json | builtins.list[Json], *, subresource: str = "", strategic: bool = False
    ) -> Json:
        """A list is a JSON patch, a dict a merge patch."""
        media = JSON_PATCH if isinstance(patch, list) else STRATEGIC_PATCH if strategic else MERGE_PATCH
        return self._object("PATCH", self.path(target, subresource=subresource), patch, None, media)

    def delete(self, target: Target, name: str = "", *, namespace: str = "", grace: int | None = None) -> None:
        """As with kubectl, dependents follow in the background. An object that is already gone is no error."""
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": grace}
        with ignoring(404):
            self.request("DELETE", self.path(target, name, namespace=namespace), options)

    def path(self, target: Target, name: str = "", *, namespace: str = "", subresource: str = "") -> str:
        resource, own_namespace, own_name = self._locate(target)
        if not (name or own_name):
            raise ValueError(f"which {resource.kind}? Give its name")
        return resource.path(namespace or own_namespace, name or own_name, subresource)

    def resource(self, kind: str, api_version: str = "") -> Resource:
        def known() -> Resource | None:
            return next((r for r in self._resources if r.kind == kind and api_version in ("", r.api_version)), None)

        if found := known():
            return found
        for version in [api_version] if api_version else self._api_versions():
            for entry in self.request("GET", group_path(version))["resources"]:
                resource = Resource(version, entry["kind"], entry["name"], entry["namespaced"])
                if "/" not in resource.plural and resource not in self._resources:
                    self._resources.append(resource)
            if found := known():
                return found
        raise SandboxError(f"the API server has no kind {kind} {api_version}".strip())

    def _api_versions(self) -> builtins.list[str]:
        return ["v1", *(group["preferredVersion"]["groupVersion"] for group in self.request("GET", "/apis")["groups"])]

    def _locate(self, target: Target) -> tuple[Resource, str, str]:
        if isinstance(target, str):
            return self.resource(target), self.namespace, ""
        metadata = target.get("metadata", {})
        resource = self.resource(target["kind"], target.get("apiVersion", ""))
        return resource, metadata.get("namespace") or self.namespace, metadata.get("name", "")

    def _object(
        self, method: str, path: str, body: Any = None, params: Mapping[str, str] | None = None, media: str = JSON
    ) -> Json:
        answer: Json = self.request(method, path, body, params, media)
        return answer
