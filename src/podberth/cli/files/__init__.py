"""The one place that reads users' files: YAML or JSON in, one JSON value per object out.

`folders` finds the files, `reader` parses each, with `yaml_values` for YAML, and `document` unpacks its lists.
`item_errors` explains an item that then fails to decode.
"""

from podberth.cli.files.document import Document, InputError, kind_error
from podberth.cli.files.folders import FolderReader, expand
from podberth.cli.files.item_errors import decode_error

__all__ = ["Document", "FolderReader", "InputError", "decode_error", "expand", "kind_error"]
