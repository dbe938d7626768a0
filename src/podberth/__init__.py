"""podberth puts pods where they must run, and keeps them there. Its Python modules are internal."""

__version__ = "0.3.0"
