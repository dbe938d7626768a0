"""From the paths on a command line to documents. A folder may hold other things too, and a named file may not."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from podberth.cli.files.document import Document, EmptyInputError, InputError
from podberth.cli.files.reader import read_file, refuse_unreadable
from podberth.model.messages import some


def expand(paths: Iterable[str | os.PathLike[str]], recursive: bool = False) -> list[str]:
    """Replace each folder by its .yaml, .yml and .json files, in name order, as `kubectl -f` does."""
    files: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        found = [path]
        if path != "-" and os.path.isdir(path):
            folders = islice(os.walk(path, onerror=refuse_unreadable), None if recursive else 1)
            entries = sorted(os.path.join(folder, name) for folder, _, names in folders for name in names)
            found = [entry for entry in entries if entry.lower().endswith((".yaml", ".yml", ".json"))]
        if not found:
            raise InputError(f"{path}: the folder has no .yaml, .yml or .json file. Only -R searches its sub-folders.")
        files += found
    return list(dict.fromkeys(files))


class FolderReader:
    """Reads files, and remembers what it passed over in those that were found in a folder."""

    def __init__(self, named: Iterable[str]) -> None:
        self.empty: list[str] = []
        self._skipped: list[str] = []
        self._named = set(named)

    def read(self, path: str) -> Iterator[Document]:
        try:
            yield from read_file(path, None if path in self._named else self._skipped.append)
        except EmptyInputError:
            if path in self._named:
                raise
            self.empty.append(path)

    def notes(self) -> list[str]:
        files = some(dict.fromkeys(self._skipped))
        return [f"skipping what is not a Kubernetes object in {files}"] if files else []
