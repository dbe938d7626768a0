"""Exit statuses, and the error that ends a command with a message instead of a traceback."""

CLEAN = 0
FINDINGS = 1
ERROR = 2


class CommandError(Exception):
    """The text names the cause and, where there is one, the way out."""
