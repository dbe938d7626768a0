"""The base of the errors that end a command with a message instead of a traceback."""


class PodberthError(Exception):
    """The text is fit to show to a user. It names the cause and, where there is one, the way out."""
