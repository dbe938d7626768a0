"""The fields of a pod that the Pod Security Standards judge, apart from its host ports and host network."""

from podberth.model.wire import Wire

OTHER_VOLUME_TYPES = (
    *("awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "fc", "flexVolume", "flocker"),
    *("gcePersistentDisk", "gitRepo", "glusterfs", "hostPath", "iscsi", "nfs", "photonPersistentDisk"),
    *("portworxVolume", "quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume"),
)
"""Those that the level `restricted` forbids. Kubernetes adds no more of them."""


class _Sparse(Wire, omit_defaults=True):
    """It is kept as JSON for each set of replicas."""


class Profile(_Sparse):
    type: str = ""


class SeLinux(_Sparse):
    type: str = ""
    user: str = ""
    role: str = ""


class Windows(_Sparse):
    host_process: bool = False


class Capabilities(_Sparse):
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


class Named(_Sparse):
    name: str = ""


class Context(_Sparse):
    """A `securityContext`, of a pod or of a container."""

    privileged: bool = False
    allow_privilege_escalation: bool = True
    run_as_non_root: bool | None = None
    run_as_user: int | None = None
    proc_mount: str = "Default"
    capabilities: Capabilities | None = None
    seccomp_profile: Profile | None = None
    app_armor_profile: Profile | None = None
    se_linux_options: SeLinux | None = None
    windows_options: Windows | None = None
    sysctls: tuple[Named, ...] = ()


class Security(_Sparse):
    pod: Context | None = None
    containers: dict[str, Context] = {}  # By name. One that has no context is left out.
    names: tuple[str, ...] = ()  # Of all its containers.
    volume_types: tuple[str, ...] = ()  # Those of OTHER_VOLUME_TYPES that it has.
    shares_host_processes: bool = False  # By hostPID or hostIPC.
    os: Named | None = None
