"""What can go wrong with the sandbox itself."""

from podberth.errors import PodberthError


class SandboxError(PodberthError):
    """A program is missing, has ended, or has not done what was waited for."""
