"""What can go wrong with the sandbox itself."""


class SandboxError(Exception):
    """The text is fit to show to a user."""
