"""Exit statuses, and the error for what a command was asked wrongly."""

from podberth.errors import PodberthError

CLEAN = 0
FINDINGS = 1
ERROR = 2


class CommandError(PodberthError):
    """A flag, an input or the state of the cluster keeps the command from answering."""
