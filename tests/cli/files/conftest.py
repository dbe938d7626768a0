import pytest

from podberth.cli.files import InputError
from podberth.cli.files.reader import read_file


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save text or bytes as the file `in`, and return its documents."""
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_file("in"))

    return read


@pytest.fixture
def objects(read):
    return lambda content: [doc.value(i) for doc in read(content) for i in range(len(doc.items))]


@pytest.fixture
def refusal(read):
    def refusal(content):
        with pytest.raises(InputError) as caught:
            read(content)
        return str(caught.value)

    return refusal
