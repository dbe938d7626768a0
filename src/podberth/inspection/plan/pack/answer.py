"""What `plan --pack` says of the cluster as a whole. The fields of these Structs are the public JSON."""

from msgspec import Struct

from podberth.model.objects import Pod

NO_ROOM, PENDING, NEXT_RUN = "NoRoom", "Pending", "CronJob"


class Pin(Struct, frozen=True):
    """Why a node stays."""

    node: str
    reason: str
    message: str
    pod: str = ""  # As namespace/name.

    @classmethod
    def by(cls, pod: Pod, reason: str, why: str) -> "Pin":
        return cls(pod.node, str(reason), f"{pod} cannot leave: {why}.", str(pod))


class Requested(Struct, frozen=True):
    """What the pods of a node request, in percent of what it can allocate, and how many they are."""

    cpu: int
    memory: int
    pods: int


class NodeLoad(Struct, frozen=True):
    node: str
    before: Requested
    after: Requested


class Pack(Struct, rename="camel"):
    nodes: list[str]  # Those that can be emptied.
    moves: int
    lower_bound: int  # No moves that the rules allow leave fewer nodes in use.
    remaining: list[Pin]  # One for each of the other nodes. Those that only lack room elsewhere come last.
    commands: list[str]  # Each is run once the one before it has ended.
    directed: int  # How many of the moves name their destination.
    load: list[NodeLoad]
    pending: list[str]  # The pods that fit nowhere, before the moves. The moves make no room for them.
