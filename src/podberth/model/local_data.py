"""Which volumes of a pod hold data that would not follow it to another node."""

from collections.abc import Iterable, Sequence
from posixpath import normpath
from typing import NamedTuple

from msgspec import Raw

from podberth.model.objects import LocalVolume, Unquoted
from podberth.model.wire import Decoder, Wire

_SCRATCH_PATHS = ("/tmp/", "/run/", "/var/run/", "/var/tmp/", "/var/cache/")
_KEPT_PATH = 200
_NULL = Raw(b"null")

# The injectors of Istio, Linkerd, Consul and Kuma add these, and mount some of them into the app as well.
_MESH_VOLUMES = frozenset(
    {
        *("istio-data", "istio-envoy", "istio-xds", "workload-socket", "credential-socket", "workload-certs"),
        *("linkerd-proxy-init-xtables-lock", "linkerd-identity-end-entity"),
        "consul-connect-inject-data",
        *("kuma-sidecar-tmp", "kuma-init-tmp"),
    }
)
_MESH_CONTAINERS = frozenset(
    {"istio-proxy", "istio-init", "linkerd-proxy", "linkerd-init", "consul-dataplane", "kuma-sidecar", "kuma-init"}
)


class Mount(Wire):
    name: str = ""
    mount_path: str = ""
    read_only: bool = False


class OnNode(NamedTuple):
    """A hostPath, or else an emptyDir on disk."""

    name: str
    is_host_path: bool


_decode_mounts = Decoder(tuple[Mount, ...]).decode


def first_with_data(
    volumes: Sequence[OnNode], containers: Iterable[tuple[str, Raw]], safe_to_evict: Unquoted
) -> LocalVolume | None:
    """Each container comes as its name and its `volumeMounts`."""
    declared = [name.strip() for name in str(safe_to_evict).split(",")] if safe_to_evict else ()
    volumes = [v for v in volumes if v.is_host_path or not (v.name in _MESH_VOLUMES or v.name in declared)]
    if not volumes:
        return None
    mounts = [(container, mount) for container, raw in containers if raw != _NULL for mount in _decode_mounts(raw)]
    if not mounts:
        # An older snapshot has no mounts, so nothing shows that the volume is harmless.
        return LocalVolume(*volumes[0], path="")
    for name, is_host_path in volumes:
        for container, mount in mounts:
            if mount.name == name and not (mount.read_only if is_host_path else _is_scratch(container, mount)):
                return LocalVolume(name, is_host_path, mount.mount_path[:_KEPT_PATH])
    return None


def _is_scratch(container: str, mount: Mount) -> bool:
    return container in _MESH_CONTAINERS or f"{normpath('/' + mount.mount_path.lstrip('/'))}/".startswith(
        _SCRATCH_PATHS
    )
