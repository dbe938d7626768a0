"""The commands never read the webhook's secret path, but an error that the operator reports may quote it."""

import re

_SECRET_PATH = re.compile(rb"/[0-9a-f]{32}(?=/)")


def without_secret_path(json: bytes) -> bytes:
    return _SECRET_PATH.sub(b"/REDACTED", json)
