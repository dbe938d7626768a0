"""What reading a file can raise."""

from podberth.cli.errors import CommandError


class InputError(CommandError):
    """A file cannot be used. The text names the file, the place, the cause and the way out."""


class EmptyInputError(InputError):
    """A file holds no document at all, which a caller that reads a whole folder may choose to pass over."""
