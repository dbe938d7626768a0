"""The limits that docs/input-files.md states."""

MAX_FILE_BYTES = 4 << 30
MAX_YAML_DEPTH = 200
MAX_LIST_DEPTH = 10
ALIAS_GROWTH_FACTOR = 100
ALIAS_GROWTH_FLOOR = 16 << 20


def alias_budget(file_bytes: int) -> int:
    """How many bytes the aliases of one file may add to it."""
    return min(MAX_FILE_BYTES, max(ALIAS_GROWTH_FLOOR, ALIAS_GROWTH_FACTOR * file_bytes))
