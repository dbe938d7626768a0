"""The one place that reads users' files: YAML or JSON in, one JSON value per object out."""

from podberth.cli.files.document import Document, EmptyInputError, InputError, kind_error
from podberth.cli.files.folders import FolderReader, expand
from podberth.cli.files.item_errors import decode_error
from podberth.cli.files.reader import read_file

__all__ = [
    "Document",
    "EmptyInputError",
    "FolderReader",
    "InputError",
    "decode_error",
    "expand",
    "kind_error",
    "read_file",
]
